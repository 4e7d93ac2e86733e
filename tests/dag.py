"""The jobs that the real rules ask for, without running any."""

from contextlib import contextmanager

from snakemake.api import SnakemakeApi
from snakemake.settings.enums import Quietness
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, ResourceSettings

from pcprobe.pipeline.code import SHIPPED


@contextmanager
def _workflow(root, config, targets=()):
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        chosen = api.workflow(
            ResourceSettings(cores=1), ConfigSettings(config), snakefile=SHIPPED / "Snakefile", workdir=root
        )
        chosen.dag(DAGSettings(targets=frozenset(targets)))
        workflow = chosen._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=False, lock_warn_only=True)
        workflow._build_dag()
        yield workflow.dag, workflow.globals["pipeline"].jobs


def jobs(root, config):
    """Each comes after those that it needs. `root` is the working folder."""
    with _workflow(root, config) as (dag, ours):
        levels = ([ours[each] for each in level if each in ours] for level in dag.toposorted())
        return [job for level in levels for job in sorted(level, key=lambda job: job.name)]


def to_run(root, config, targets):
    """The first output of each job that a dry run would list, without the wait for Snakemake to start."""
    with _workflow(root, config, targets) as (dag, ours):
        return {ours[each].name for each in dag.needrun_jobs()}
