import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.JsonByteArray;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Properties;

/**
 * Runs Debezium's own engine, and prints the value of each record as a line of JSON. Arguments:
 * PROPERTIES OFFSET COUNT. It starts at the offset and ends after that many records.
 */
public final class DebeziumPeer {
  private static final OutputStream OUT =
      new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 18);
  private static long left;

  public static void main(String[] arguments) throws IOException {
    var config = new Properties();
    config.load(Files.newBufferedReader(Path.of(arguments[0])));
    storeOffset(config, arguments[1]);
    left = Long.parseLong(arguments[2]);
    DebeziumEngine.create(JsonByteArray.class)
        .using(config)
        .using((success, message, failure) -> fail(message))
        .notifying(
            (records, committer) -> {
              for (var record : records) {
                print(record.value());
                committer.markProcessed(record);
              }
              committer.markBatchFinished();
            })
        .build()
        .run();
  }

  static void storeOffset(Properties config, String offset) throws IOException {
    String key = "[\"%s\",{\"server\":\"%s\"}]";
    var offsets = new HashMap<byte[], byte[]>();
    offsets.put(
        key.formatted(config.get("name"), config.get("topic.prefix")).getBytes(), offset.getBytes());
    String path = config.getProperty("offset.storage.file.filename");
    try (var file = new ObjectOutputStream(new FileOutputStream(path))) {
      file.writeObject(offsets);
    }
  }

  private static void print(byte[] value) {
    try {
      OUT.write(value);
      OUT.write('\n');
      if (--left == 0) {
        OUT.flush();
        Runtime.getRuntime().halt(0);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static void fail(String message) {
    System.err.println(message);
    Runtime.getRuntime().halt(1);
  }
}
