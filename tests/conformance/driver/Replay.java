import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.apicurio.registry.serde.avro.NonRecordContainer;
import io.apicurio.registry.utils.converter.avro.AvroData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/**
 * Takes records through the real transforms and converters that a connector's properties name.
 *
 * <p>Standard input is {"records": [...], "configs": [{...}, ...]}. A record has a topic, and its
 * key, value and headers as JsonConverter's text with schemas. Standard output has for each config
 * {"records": [...], "error": TEXT or null}, with the records up to the error.
 */
public final class Replay {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] arguments) throws Exception {
    JsonNode request = JSON.readTree(System.in);
    var reader = new JsonConverter();
    reader.configure(Map.of("replace.null.with.default", "false"), false);
    ArrayNode answers = JSON.createArrayNode();
    for (JsonNode config : request.get("configs")) {
      ObjectNode answer = answers.addObject().putNull("error");
      ArrayNode out = answer.putArray("records");
      try {
        var replay = new Replay(config);
        for (JsonNode line : request.get("records")) {
          replay.send(read(reader, line), out);
        }
      } catch (RuntimeException failure) {
        answer.put("error", failure.toString());
      }
    }
    JSON.writeValue(System.out, answers);
  }

  private static SchemaAndValue parse(Converter reader, JsonNode text) {
    byte[] bytes = text.isNull() ? null : text.asText().getBytes(StandardCharsets.UTF_8);
    return reader.toConnectData("", bytes);
  }

  private static SourceRecord read(Converter reader, JsonNode line) {
    SchemaAndValue key = parse(reader, line.get("key"));
    SchemaAndValue value = parse(reader, line.get("value"));
    String topic = line.get("topic").asText();
    Long time = line.has("time") ? line.get("time").asLong() : null;
    var record =
        new SourceRecord(
            null, null, topic, null, key.schema(), key.value(), value.schema(), value.value(), time);
    for (var header : line.get("headers").properties()) {
      record.headers().add(header.getKey(), parse(reader, header.getValue()));
    }
    return record;
  }

  private final JsonNode config;
  private final List<UnaryOperator<SourceRecord>> chain = new ArrayList<>();
  private final Converter keys;
  private final Converter values;
  private final HeaderConverter headers;

  private Replay(JsonNode config) throws ReflectiveOperationException {
    this.config = config;
    for (String alias : config.path("transforms").asText().split(",")) {
      if (!alias.isBlank()) {
        chain.add(step(options("transforms." + alias.trim())));
      }
    }
    keys = converter("key.converter");
    values = converter("value.converter");
    headers = create(config.path("header.converter").asText(SimpleHeaderConverter.class.getName()));
    Map<String, String> options = options("header.converter");
    options.put("converter.type", "header");
    headers.configure(options);
  }

  private Map<String, String> options(String prefix) {
    Map<String, String> options = new HashMap<>();
    for (var property : config.properties()) {
      if (property.getKey().startsWith(prefix + ".")) {
        options.put(property.getKey().substring(prefix.length() + 1), property.getValue().asText());
      }
    }
    return options;
  }

  @SuppressWarnings("unchecked")
  private static <T> T create(String name) throws ReflectiveOperationException {
    return (T) Class.forName(name).getConstructor().newInstance();
  }

  private UnaryOperator<SourceRecord> step(Map<String, String> options)
      throws ReflectiveOperationException {
    Transformation<SourceRecord> transform = create(options.get("type"));
    transform.configure(options);
    if (!options.containsKey("predicate")) {
      return transform::apply;
    }
    Map<String, String> own = options("predicates." + options.get("predicate"));
    Predicate<SourceRecord> predicate = create(own.get("type"));
    predicate.configure(own);
    boolean negated = Boolean.parseBoolean(options.get("negate"));
    return record -> predicate.test(record) != negated ? transform.apply(record) : record;
  }

  /** Null stands for Avro. */
  private Converter converter(String name) throws ReflectiveOperationException {
    String type = config.path(name).asText(JsonConverter.class.getName());
    if (type.endsWith("AvroConverter")) {
      return null;
    }
    Converter converter = create(type);
    converter.configure(options(name), name.startsWith("key"));
    return converter;
  }

  private void send(SourceRecord record, ArrayNode out) throws IOException {
    for (var step : chain) {
      if ((record = step.apply(record)) == null) {
        return;
      }
    }
    String topic = record.topic();
    ObjectNode line = JSON.createObjectNode().put("topic", topic);
    line.put("key", convert(keys, topic, record.keySchema(), record.key()));
    line.put("value", convert(values, topic, record.valueSchema(), record.value()));
    ObjectNode named = line.putObject("headers");
    for (Header header : record.headers()) {
      byte[] bytes = headers.fromConnectHeader(topic, header.key(), header.schema(), header.value());
      named.put(header.key(), text(bytes));
    }
    out.add(line);
  }

  /** Avro is its schema, a new line, and its bytes in base64. */
  private static String convert(Converter converter, String topic, Schema schema, Object value)
      throws IOException {
    if (converter != null) {
      return text(converter.fromConnectData(topic, schema, value));
    }
    if (value == null) {
      return null;
    }
    var data = new AvroData(10);
    var avro = data.fromConnectSchema(schema);
    Object datum = data.fromConnectData(schema, value);
    var bytes = new ByteArrayOutputStream();
    new GenericDatumWriter<>(avro)
        .write(
            datum instanceof NonRecordContainer<?> container ? container.getValue() : datum,
            EncoderFactory.get().directBinaryEncoder(bytes, null));
    return avro + "\n" + Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
