"""The order workflows of the TypeScript test worker, with the same variables and faults. See test/README.md."""

import asyncio
import functools
import os
import signal
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy, VersioningBehavior, WorkerDeploymentVersion
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker, WorkerDeploymentConfig

FAULT = os.environ.get("FAULT")


@functools.cache
def warm_up() -> asyncio.Task:
    return asyncio.create_task(asyncio.sleep(int(os.environ.get("COLD_START", "0")) / 1000))


@activity.defn
async def charge(outage: bool, takes: int) -> None:
    if outage or FAULT == "activity":
        raise RuntimeError("The charge failed.")
    if FAULT == "crash":
        os._exit(1)
    if FAULT == "hang":
        await asyncio.Future()
    await asyncio.shield(warm_up())
    await asyncio.sleep((16 * takes if FAULT == "slow" else takes) / 1000)


async def run_order(order: dict) -> None:
    if FAULT == "changed":
        await workflow.sleep(0.001)
    await workflow.execute_activity(
        charge,
        args=[order.get("outage") == "activity", order.get("takes", 250)],
        task_queue="nobody-polls" if FAULT == "lost-queue" else order.get("queue"),
        start_to_close_timeout=timedelta(hours=1),
        retry_policy=RetryPolicy(initial_interval=timedelta(seconds=30)),
    )
    if FAULT == "workflow" or order.get("outage") == "workflow":
        raise ApplicationError("The order failed.")
    if order.get("stays"):
        await workflow.wait_condition(lambda: False)


@workflow.defn(name="pinnedOrder", versioning_behavior=VersioningBehavior.PINNED)
class PinnedOrder:
    @workflow.run
    async def run(self, order: dict) -> None:
        await run_order(order)


@workflow.defn(name="autoUpgradeOrder", versioning_behavior=VersioningBehavior.AUTO_UPGRADE)
class AutoUpgradeOrder:
    @workflow.run
    async def run(self, order: dict) -> None:
        await run_order(order)


@workflow.defn(name="autoUpgradeIdle", versioning_behavior=VersioningBehavior.AUTO_UPGRADE)
class AutoUpgradeIdle:
    @workflow.run
    async def run(self) -> None:
        if FAULT == "changed":
            await workflow.execute_activity(charge, args=[False, 0], start_to_close_timeout=timedelta(hours=1))
        await workflow.sleep(timedelta(days=1))


async def crash_when_told(path: str) -> None:
    while not os.path.exists(path):
        await asyncio.sleep(0.2)
    os._exit(1)


async def main() -> None:
    env = os.environ
    crash = asyncio.create_task(crash_when_told(env.get("CRASH_FILE", "")))
    stopped = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    version = WorkerDeploymentVersion(env["TEMPORAL_DEPLOYMENT_NAME"], env["TEMPORAL_WORKER_BUILD_ID"])
    async with Worker(
        await Client.connect(env["TEMPORAL_ADDRESS"], namespace=env["TEMPORAL_NAMESPACE"]),
        task_queue=env.get("TASK_QUEUE", version.deployment_name),
        workflows=[] if env.get("ACTIVITIES_ONLY") else [PinnedOrder, AutoUpgradeOrder, AutoUpgradeIdle],
        activities=[charge],
        # The sandbox would hide the environment from the workflows.
        workflow_runner=UnsandboxedWorkflowRunner(),
        deployment_config=WorkerDeploymentConfig(version=version, use_worker_versioning=True),
        graceful_shutdown_timeout=timedelta(seconds=1),
    ):
        print("worker started", flush=True)
        await stopped.wait()
    crash.cancel()


asyncio.run(main())
