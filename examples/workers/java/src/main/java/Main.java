import io.temporal.client.WorkflowClient;
import io.temporal.common.VersioningBehavior;
import io.temporal.common.WorkerDeploymentVersion;
import io.temporal.envconfig.ClientConfigProfile;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.worker.WorkerDeploymentOptions;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerOptions;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.io.IOException;

public class Main {
  @WorkflowInterface
  public interface Order {
    @WorkflowMethod
    String run(String item);
  }

  public static class OrderImpl implements Order {
    @Override
    public String run(String item) {
      return "Ordered " + item;
    }
  }

  public static void main(String[] args) throws IOException {
    var profile = ClientConfigProfile.load();
    var service = WorkflowServiceStubs.newServiceStubs(profile.toWorkflowServiceStubsOptions());
    var factory = WorkerFactory.newInstance(WorkflowClient.newInstance(service, profile.toWorkflowClientOptions()));
    var options = WorkerOptions.newBuilder();
    String name = System.getenv("TEMPORAL_DEPLOYMENT_NAME"), buildId = System.getenv("TEMPORAL_WORKER_BUILD_ID");
    if (name != null && buildId != null) {
      options.setDeploymentOptions(
          WorkerDeploymentOptions.newBuilder()
              .setUseVersioning(true)
              .setVersion(new WorkerDeploymentVersion(name, buildId))
              .setDefaultVersioningBehavior(VersioningBehavior.PINNED)
              .build());
    }
    var worker = factory.newWorker("orders", options.build());
    worker.registerWorkflowImplementationTypes(OrderImpl.class);
    factory.start();
  }
}
