import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.cli.ConnectStandalone;

/**
 * Runs Kafka Connect in standalone mode. Arguments: WORKER CONNECTOR OFFSET COUNT, of which the
 * first two are files of properties. It starts at the offset. A worker never ends by itself, so
 * this class is also its producer's interceptor, and ends it after that many acknowledgements.
 */
public final class ConnectPeer implements ProducerInterceptor<byte[], byte[]> {
  private static final long PATIENCE_MS = 120_000;
  private static final AtomicLong LEFT = new AtomicLong();

  public static void main(String[] arguments) throws IOException {
    var config = new Properties();
    config.load(Files.newBufferedReader(Path.of(arguments[0])));
    config.load(Files.newBufferedReader(Path.of(arguments[1])));
    DebeziumPeer.storeOffset(config, arguments[2]);
    LEFT.set(Long.parseLong(arguments[3]));
    var watchdog = new Thread(ConnectPeer::failWhenStalled);
    watchdog.setDaemon(true);
    watchdog.start();
    ConnectStandalone.main(new String[] {arguments[0], arguments[1]});
  }

  /** A worker outlives a task that has failed. */
  private static void failWhenStalled() {
    try {
      long before;
      do {
        before = LEFT.get();
        Thread.sleep(PATIENCE_MS);
      } while (LEFT.get() < before);
      System.err.println(before + " records did not come");
    } catch (InterruptedException interruption) {
      interruption.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  @Override
  public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
    return record;
  }

  @Override
  public void onAcknowledgement(RecordMetadata metadata, Exception failure) {
    if (failure != null) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    if (LEFT.decrementAndGet() == 0) {
      Runtime.getRuntime().halt(0);
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
