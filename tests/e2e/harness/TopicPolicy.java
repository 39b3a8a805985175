import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses segment.bytes, as managed services do, for topics whose names start with "managed". */
public final class TopicPolicy implements CreateTopicPolicy {
  @Override
  public void validate(RequestMetadata request) {
    if (request.topic().startsWith("managed") && request.configs().containsKey("segment.bytes")) {
      throw new PolicyViolationException("segment.bytes may not be set");
    }
  }

  @Override
  public void configure(Map<String, ?> options) {}

  @Override
  public void close() {}
}
