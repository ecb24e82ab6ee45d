import asyncio
import os

from temporalio import workflow
from temporalio.client import Client
from temporalio.common import VersioningBehavior, WorkerDeploymentVersion
from temporalio.envconfig import ClientConfig
from temporalio.worker import Worker, WorkerDeploymentConfig


@workflow.defn
class Order:
    @workflow.run
    async def run(self, item: str) -> str:
        return f"Ordered {item}"


async def main() -> None:
    client = await Client.connect(**ClientConfig.load_client_connect_config())
    name, build_id = os.getenv("TEMPORAL_DEPLOYMENT_NAME"), os.getenv("TEMPORAL_WORKER_BUILD_ID")
    deployment = None
    if name and build_id:
        deployment = WorkerDeploymentConfig(
            version=WorkerDeploymentVersion(name, build_id),
            use_worker_versioning=True,
            default_versioning_behavior=VersioningBehavior.PINNED,
        )
    worker = Worker(client, task_queue="orders", workflows=[Order], deployment_config=deployment)
    await worker.run()


if __name__ == "__main__":
    asyncio.run(main())
