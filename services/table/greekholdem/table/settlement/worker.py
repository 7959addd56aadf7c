"""The settlement service's Celery tasks: settling, the search for cheats, and archiving."""

from greekholdem.runtime.task_queue import TaskQueue, Work

SERVICE = "settlement"
QUEUE = f"greekholdem.{SERVICE}"
SETTLE_TASK = "greekholdem.settle"
SCAN_TASK = "greekholdem.scan_for_dumping"
ARCHIVE_TASK = "greekholdem.archive"


class Workers(TaskQueue):
    def __init__(self, redis_url: str, settle: Work, scan: Work, archive: Work) -> None:
        tasks = {SETTLE_TASK: settle, SCAN_TASK: scan, ARCHIVE_TASK: archive}
        super().__init__(redis_url, SERVICE, tasks)

    async def hand_over(self, table_ids: list[str], expires_s: float) -> None:
        await self.publish(SETTLE_TASK, table_ids, expires_s=expires_s)

    async def ask_for_scan(self, expires_s: float) -> None:
        await self.publish(SCAN_TASK, expires_s=expires_s)

    async def ask_for_archiving(self, expires_s: float) -> None:
        await self.publish(ARCHIVE_TASK, expires_s=expires_s)
