"""The documented states of common tools, in a table for each."""

from __future__ import annotations

import enum
from typing import NamedTuple


class State(enum.Enum):
    """From worst to best. One thing with several states, or several things, count as their worst."""

    FAILED = enum.auto()
    CANCELED = enum.auto()
    CRASHED = enum.auto()
    """The end of a job, but a service is restarted."""
    BUSY = enum.auto()
    UNKNOWN = enum.auto()
    GONE = enum.auto()
    STOPPED = enum.auto()
    RUNNING = enum.auto()
    """What a service should be, and what a job is until it ends."""
    SUCCEEDED = enum.auto()
    READY = enum.auto()
    SKIPPED = enum.auto()


class Tool(NamedTuple):
    words: dict[str, str]
    """For each state, the values of a field or column that mean it."""
    lines: dict[str, str]
    """For each state, a pattern for its messages. One with a `name` is about that part alone."""
    counts: tuple[tuple[str, str], ...] = ()
    """Fields that hold how many are ready, and how many are wanted."""


TOOLS = {
    "GitHub": Tool(
        {
            "succeeded": "success completed pass merged",
            "failed": "failure fail timed_out startup_failure",
            "canceled": "cancelled cancel",
            "busy": "queued in_progress pending waiting requested action_required expected",
            "skipped": "skipped skipping neutral",
        },
        {
            "succeeded": r"^✓ .* · \d+$|completed with 'success'|^All checks were successful"
            r"|^✓ (?P<name>.+) in \w+ \(ID ",
            "failed": r"^X .* · \d+$|completed with '(?:failure|timed_out)'|^X (?P<name>.+) in \w+ \(ID ",
            "canceled": r"completed with 'cancelled'|(?:run|operation) was canceled",
            "busy": r"^\* .* · \d+$|^Some checks are still pending|^no checks reported"
            r"|^failed to .*HTTP 5\d\d"
            r"|^\* (?P<name>.+) \(ID ",
        },
    ),
    "GitLab": Tool(
        {
            "succeeded": "success passed done",
            "failed": "failed",
            "canceled": "canceled canceling",
            "busy": "created waiting_for_resource waiting_for_callback preparing manual scheduled",
        },
        {
            "succeeded": r"^Job succeeded|^Pipeline state: success",
            "failed": r"^ERROR: Job failed(?!: canceled)|^Pipeline state: failed",
            "canceled": r"^ERROR: Job failed: canceled|^Pipeline state: canceled",
            "busy": r"^Pipeline state: (?:running|pending|created|manual)",
        },
    ),
    "Kubernetes": Tool(
        {
            "succeeded": "Succeeded Complete",
            "ready": "Ready Bound Established",
            "running": "Running",
            "failed": "DeadlineExceeded BackoffLimitExceeded ProgressDeadlineExceeded Lost",
            "crashed": "Error OOMKilled Evicted",
            "busy": "Pending ContainerCreating PodInitializing Init Terminating NotReady Progressing "
            "Suspended "
            "CrashLoopBackOff ImagePullBackOff ErrImagePull CreateContainerConfigError",
        },
        {
            "succeeded": r"successfully rolled out$|roll(?: out|ing update) complete"
            r"|^(?P<name>\S+) condition met$",
            "failed": r"exceeded its progress deadline|BackoffLimitExceeded|DeadlineExceeded",
            "busy": r"^Waiting for .*(?:rollout|roll out|pods|spec update)"
            r"|timed out waiting for the condition"
            r"|^Unable to connect to the server|^The connection to the server .* was refused",
            "gone": r"^No resources found|^Error from server \(NotFound\)",
        },
        (
            ("readyReplicas", "replicas"),
            ("updatedReplicas", "replicas"),
            ("numberReady", "desiredNumberScheduled"),
            ("observedGeneration", "generation"),
            ("READY", "DESIRED"),
            ("UP-TO-DATE", "DESIRED"),
            ("UP-TO-DATE", "AVAILABLE"),
        ),
    ),
    "Helm": Tool(
        {
            "ready": "deployed",
            "busy": "pending-install pending-upgrade pending-rollback uninstalling",
            "gone": "uninstalled",
            "skipped": "superseded",
        },
        {
            "failed": r"^Error: (?:UPGRADE|INSTALLATION) FAILED(?!: another operation)",
            "busy": r"^Error: Kubernetes cluster unreachable|another operation .* is in progress",
            "gone": r'^Error: .*release: not found|^release "\S+" uninstalled',
        },
    ),
    "Docker": Tool(
        {
            "running": "up healthy",
            "stopped": "exited",
            "failed": "dead rollback_completed",
            "busy": "starting unhealthy restarting paused removing updating",
        },
        {
            "succeeded": r"^#\d+ naming to .* done$|^Successfully (?:built|tagged) |^\S+: digest: sha256:"
            r"|^Status: (?:Downloaded|Image is up)",
            "failed": r"^ERROR: failed to (?:solve|build)|^dependency failed to start",
            "busy": r"^Cannot connect to the Docker daemon",
            "gone": r"^Error\b.*[Nn]o such (?:container|object|image|volume|service)",
        },
    ),
    "Terraform": Tool(
        {
            "succeeded": "applied planned_and_finished",
            "failed": "errored",
            "canceled": "discarded force_canceled",
            "busy": "fetching queuing plan_queued planning planned policy_checked policy_override "
            "cost_estimating policy_checking confirmed apply_queued applying",
        },
        {
            "succeeded": r"(?:^|message\":\")Apply complete!|^No changes\. "
            r"|^(?P<name>\S+): (?:Creation|Modifications) complete",
            "gone": r"^Destroy complete!|^(?P<name>\S+): Destruction complete",
            "failed": r"^│ Error: (?!Error acquiring the state lock)"
            r"|^Error: .*\n +(?:with \S+,|on \S+\.tf line)",
            "canceled": r"^(?:Apply|Destroy) cancelled|^Error: execution halted",
            "busy": r"^(?P<name>\S+): (?:Still )?(?i:creating|modifying|destroying)\.\.\."
            r"|^ *Enter a value: *$"
            r"|Error acquiring the state lock",
        },
    ),
    "systemd": Tool(
        {
            "running": "active",
            "stopped": "inactive",
            "busy": "activating deactivating reloading auto-restart",
        },
        {
            "running": r"Active: active \((?:running|listening)|systemd\[\d+\]: Started ",
            "succeeded": r"Active: active \(exited|systemd\[\d+\]: Finished |Main PID: .*status=0/SUCCESS",
            "stopped": r"Active: inactive|systemd\[\d+\]: Stopped ",
            "failed": r"Active: failed|systemd\[\d+\]: (?:Failed to start|\S+: Failed with result)",
            "busy": r"Active: (?:de)?activating"
            r"|systemd\[\d+\]: (?:Starting |Stopping |\S+: Scheduled restart)",
            "gone": r"^Unit \S+ could not be found",
        },
    ),
    "Slurm": Tool(
        {
            "succeeded": "CD",
            "running": "R",
            "failed": "F TO OOM NF BF DL TIMEOUT OUT_OF_MEMORY OUT_OF_ME+ NODE_FAIL BOOT_FAIL DEADLINE "
            "DependencyNeverSatisfied",
            "canceled": "CA CANCELLED+",
            "busy": "PD CG CF RQ COMPLETING CONFIGURING REQUEUED RESIZING STAGE_OUT",
        },
        {
            "busy": r"Socket timed out|Unable to contact slurm controller",
            "gone": r"Invalid job id specified|\A\s*JOBID .*\s*\Z",
        },
    ),
    "AWS": Tool(
        {
            "succeeded": "CREATE_COMPLETE UPDATE_COMPLETE IMPORT_COMPLETE Successful ISSUED INSYNC",
            "ready": "available InService",
            "failed": "CREATE_FAILED UPDATE_FAILED DELETE_FAILED ROLLBACK_IN_PROGRESS ROLLBACK_COMPLETE "
            "ROLLBACK_FAILED "
            "UPDATE_ROLLBACK_IN_PROGRESS UPDATE_ROLLBACK_COMPLETE UPDATE_ROLLBACK_FAILED FAULT "
            "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS IMPORT_ROLLBACK_IN_PROGRESS "
            "IMPORT_ROLLBACK_COMPLETE IMPORT_ROLLBACK_FAILED VALIDATION_TIMED_OUT",
            "canceled": "ABORTED",
            "busy": "CREATE_IN_PROGRESS UPDATE_IN_PROGRESS DELETE_IN_PROGRESS REVIEW_IN_PROGRESS SUBMITTED "
            "RUNNABLE "
            "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS PROVISIONING PENDING_VALIDATION creating modifying deleting "
            "IMPORT_IN_PROGRESS backing-up rebooting upgrading stopping shutting-down initializing initial "
            "draining",
            "stopped": "stopped",
            "gone": "DELETE_COMPLETE terminated deleted",
        },
        {
            "failed": r"^Waiter \w+ failed: Waiter encountered a terminal failure state",
            "busy": r"^An error occurred \((?:Throttling|RequestLimitExceeded|TooManyRequests"
            r"|ServiceUnavailable)"
            r"|^Could not connect to the endpoint",
            "gone": r"^An error occurred \((?:[\w.]*NotFound\w*\)|ValidationError\).*does not exist)",
        },
        (("runningCount", "desiredCount"), ("running", "desired")),
    ),
    "HTTP": Tool(
        {
            "running": "ok 200 204 serving",
            "busy": "down degraded out_of_service not_serving 000 500 502 503 504",
        },
        {"busy": r"^curl: \(\d+\) |^HTTP/[\d.]+ 5\d\d|<title>50[234] "},
    ),
}
