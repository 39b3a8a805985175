import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode;
import java.io.IOException;

/**
 * Decodes every row of one binlog file with mysql-binlog-connector-java, in its cheapest modes, and
 * prints how many changes it saw. Arguments: PORT FILE.
 */
public final class ClientPeer {
  private static long changes;

  public static void main(String[] arguments) throws IOException {
    var client = new BinaryLogClient("127.0.0.1", Integer.parseInt(arguments[0]), "bench", "bench");
    var decoder = new EventDeserializer();
    decoder.setCompatibilityMode(
        CompatibilityMode.DATE_AND_TIME_AS_LONG_MICRO,
        CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY);
    client.setEventDeserializer(decoder);
    client.setServerId(7003);
    client.setBinlogFilename(arguments[1]);
    client.setBinlogPosition(4);
    client.registerEventListener(event -> take(event, arguments[1]));
    client.connect();
  }

  private static void take(Event event, String file) {
    Object data = event.getData();
    if (data instanceof WriteRowsEventData inserts) {
      changes += inserts.getRows().size();
    } else if (data instanceof UpdateRowsEventData updates) {
      changes += updates.getRows().size();
    } else if (data instanceof DeleteRowsEventData deletes) {
      changes += deletes.getRows().size();
    } else if (data instanceof RotateEventData next && !next.getBinlogFilename().equals(file)) {
      System.out.println(changes);
      Runtime.getRuntime().halt(0);
    }
  }
}
