"""The jobs that the real rules ask for, without running any."""

from snakemake.api import SnakemakeApi
from snakemake.settings.enums import Quietness
from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

from pcprobe.pipeline.code import SHIPPED


def jobs(root, config):
    """Each comes after those that it needs. `root` is the working folder."""
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        chosen = api.workflow(
            ResourceSettings(cores=1), ConfigSettings(config), snakefile=SHIPPED / "Snakefile", workdir=root
        )
        chosen.dag()
        workflow = chosen._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=False, lock_warn_only=True)
        workflow._build_dag()
        ours = workflow.globals["pipeline"].jobs
        levels = ([ours[each] for each in level if each in ours] for level in workflow.dag.toposorted())
        return [job for level in levels for job in sorted(level, key=lambda job: job.name)]
