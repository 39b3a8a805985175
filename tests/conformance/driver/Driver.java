import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/**
 * Runs real Debezium connectors, and writes the bytes that Kafka Connect would send.
 *
 * <p>Each line of standard input is a job: {"config": {...}, "output": PATH, "until": TEXT}. It
 * ends with the first record whose value holds the text, and with that record's offset stored. Jobs
 * run side by side. Each answers on standard output with {"output": PATH, "error": TEXT or null}.
 */
public final class Driver {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] arguments) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      JsonNode job = JSON.readTree(line);
      new Thread(() -> answer(job)).start();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void answer(JsonNode job) {
    String error;
    try (Writer out = Files.newBufferedWriter(Path.of(job.get("output").asText()))) {
      error = new Driver(job, out).run();
    } catch (IOException | RuntimeException failure) {
      error = describe("The driver failed", failure);
    }
    ObjectNode reply = JSON.createObjectNode().put("error", error);
    System.out.println(reply.set("output", job.get("output")).toString());
  }

  private static String describe(String message, Throwable failure) {
    return failure == null ? message : describe(message + "\n" + failure, failure.getCause());
  }

  private final Properties config = new Properties();
  private final String until;
  private final Writer out;
  private final JsonConverter keys;
  private final JsonConverter values;
  private final SimpleHeaderConverter headers = new SimpleHeaderConverter();
  private final CompletableFuture<String> outcome = new CompletableFuture<>();

  private Driver(JsonNode job, Writer out) {
    job.get("config").fields().forEachRemaining(e -> config.put(e.getKey(), e.getValue().asText()));
    this.until = job.get("until").asText();
    this.out = out;
    keys = converter("key.converter.", true);
    values = converter("value.converter.", false);
  }

  private JsonConverter converter(String prefix, boolean isKey) {
    Map<String, String> options = new HashMap<>();
    for (String name : config.stringPropertyNames()) {
      if (name.startsWith(prefix)) {
        options.put(name.substring(prefix.length()), config.getProperty(name));
      }
    }
    var converter = new JsonConverter();
    converter.configure(options, isKey);
    return converter;
  }

  private String run() throws IOException {
    var engine =
        DebeziumEngine.create(Connect.class)
            .using(config)
            .using((success, message, failure) -> outcome.complete(describe(message, failure)))
            .notifying(this::take)
            .build();
    var thread = new Thread(engine);
    thread.start();
    String error = outcome.join();
    if (error == null) {
      close(engine, thread);
    }
    return error;
  }

  /** The engine refuses to close until it has noted that its task has started. */
  private static void close(DebeziumEngine<?> engine, Thread running) throws IOException {
    while (running.isAlive()) {
      try {
        engine.close();
        return;
      } catch (IllegalStateException starting) {
        LockSupport.parkNanos(100_000_000);
      }
    }
  }

  private void take(
      List<ChangeEvent<SourceRecord, SourceRecord>> events,
      DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
      throws InterruptedException {
    if (outcome.isDone()) {
      return;
    }
    for (var event : events) {
      String value = write(event.value());
      committer.markProcessed(event);
      if (value != null && value.contains(until)) {
        committer.markBatchFinished();
        outcome.complete(null);
        return;
      }
    }
    committer.markBatchFinished();
  }

  private String write(SourceRecord record) {
    String topic = record.topic();
    String value = text(values.fromConnectData(topic, record.valueSchema(), record.value()));
    ObjectNode line = JSON.createObjectNode().put("topic", topic);
    line.put("key", text(keys.fromConnectData(topic, record.keySchema(), record.key())));
    line.put("value", value);
    ObjectNode named = line.putObject("headers");
    for (Header header : record.headers()) {
      byte[] bytes = headers.fromConnectHeader(topic, header.key(), header.schema(), header.value());
      named.put(header.key(), text(bytes));
    }
    line.set("offset", JSON.valueToTree(record.sourceOffset()));
    try {
      out.write(line + "\n");
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return value;
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
