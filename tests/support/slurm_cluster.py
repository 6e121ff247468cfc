"""A real single-node Slurm that lives in a temporary folder.

Its daemons listen on every address, so they and their clients run in a private network namespace
that has only loopback.
"""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PACKAGES = "slurmctld slurmd slurm-client munge iproute2"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "ip", "unshare", "nsenter")
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=2
MinJobAge=600
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node Hidden=YES
"""

# The job-step plugin strips SLURM_CONF. Only one job can remove the file, so only one fails.
SRUN = """\
#!/bin/sh
rm {folder}/fail-once 2>/dev/null && exit 1
SLURM_CONF={folder}/slurm.conf exec {program} "$@"
"""

# The plugin waits ten seconds longer each time that it finds no job finished.
SQUEUE = """\
#!/bin/sh
for _ in $(seq 100); do [ -n "$({program} -h)" ] && sleep 0.3 || break; done
exec {program} "$@"
"""

# Slurm resolves addresses with AI_ADDRCONFIG, for which 127.0.0.1 alone is no network.
NETWORK = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo ready && exec cat"


@dataclass(frozen=True)
class Job:
    id: int
    comment: str
    state: str
    partition: str
    cpus: int
    megabytes: int
    minutes: int

    @property
    def rule(self):
        return self.comment.removeprefix("rule_").partition("_wildcards")[0]


class Cluster:
    def __init__(self, folder, namespace_pid):
        self.folder = folder
        self.enter = ["nsenter", f"--net=/proc/{namespace_pid}/ns/net"]
        # Settings meant for another cluster must not reach this one.
        foreign = ("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SINFO", "SNAKEMAKE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            "PATH": os.pathsep.join([str(folder / "bin"), SEARCH_PATH]),
            "SLURM_CONF": str(folder / "slurm.conf"),
        }

    def run(self, *command, cwd=None, timeout=300, status=0, **variables):
        """Run a command that must end with this status, and return its output."""
        with self._process(command, cwd, variables, subprocess.PIPE) as process:
            output, _ = process.communicate(timeout=timeout)
        assert process.returncode == status, output
        return output

    def jobs(self):
        lines = self.run("squeue", "-h", "--states=all", "--sort=i", "-o", "%i|%k|%T|%P|%c|%m|%l")
        return [_job(*line.split("|")) for line in lines.splitlines()]

    def fail_next_job(self):
        (self.folder / "fail-once").touch()

    @contextlib.contextmanager
    def daemon(self, *command):
        log = (self.folder / f"{command[0]}.log").open("w")
        with log, self._process(command, self.folder, {}, log):
            yield

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            if time.monotonic() > deadline:
                logs = [f"{log.name}:\n{log.read_text()}" for log in self.folder.glob("*.log")]
                raise TimeoutError("\n".join(logs))
            time.sleep(0.2)

    def is_idle(self):
        with contextlib.suppress(AssertionError):
            return self.run("sinfo", "-h", "-p", "main", "-o", "%T").strip() == "idle"
        return False

    def drain(self):
        """Job steps are no children of the daemons, and would outlive them."""
        self.run("scancel", "--user=root")
        self.wait_until(self.is_idle)

    @contextlib.contextmanager
    def _process(self, command, cwd, variables, output):
        with subprocess.Popen(
            [*self.enter, *map(str, command)],
            cwd=cwd,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                _stop(process)


@contextlib.contextmanager
def running_cluster():
    missing = [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]
    assert not missing, f"Missing {', '.join(missing)}: apt-get install {PACKAGES}"
    with contextlib.ExitStack() as stack:
        # Not pytest's folder: the path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        _write_files(folder)
        cluster = Cluster(folder, stack.enter_context(_private_network()))
        munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munge_socket = folder / "munge.socket"
        stack.enter_context(cluster.daemon("munged", "-Ff", f"--socket={munge_socket}", *munge))
        cluster.wait_until(munge_socket.exists)
        stack.enter_context(cluster.daemon("slurmctld", "-D"))
        stack.enter_context(cluster.daemon("slurmd", "-D", "-N", "node"))
        cluster.wait_until(cluster.is_idle)
        stack.callback(cluster.drain)
        yield cluster


@contextlib.contextmanager
def _private_network():
    """The id of a process that holds the namespace open until its input closes."""
    with subprocess.Popen(
        ["unshare", "--net", "sh", "-c", NETWORK],
        env={"PATH": SEARCH_PATH},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        assert holder.stdout.readline() == b"ready\n", "A network namespace needs root."
        yield holder.pid


def _write_files(folder):
    for name in ("bin", "spool", "state"):
        (folder / name).mkdir()
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, host=host))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    for name, script in {"srun": SRUN, "squeue": SQUEUE}.items():
        program = shlex.quote(shutil.which(name, path=SEARCH_PATH))
        (folder / "bin" / name).touch(0o700)
        (folder / "bin" / name).write_text(script.format(folder=folder, program=program))


def _stop(process):
    """Signal the process group that this process leads, and no other."""
    for how in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, how)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)


def _job(number, comment, state, partition, cpus, memory, limit):
    megabytes = float(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]]
    *hours, minutes, _ = map(int, limit.split(":"))
    minutes += 60 * sum(hours)
    return Job(int(number), comment, state, partition, int(cpus), round(megabytes), minutes)
