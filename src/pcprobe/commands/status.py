from collections import Counter

from pcprobe.commands import _options as options


def command(
    study: options.Study = None, config: options.Config = None, as_json: options.Json = False
) -> None:
    """Show which runs are done, running, stale or missing, and the time left."""
    import json

    from pcprobe.pipeline.freshness import Freshness
    from pcprobe.pipeline.status import status
    from pcprobe.progress import duration
    from pcprobe.studies.loading import folder_of, from_options

    chosen = from_options(study, config)
    folder = folder_of(chosen)
    found = status(Freshness(chosen, folder))
    if as_json:
        print(json.dumps({"study": chosen.name} | found, indent=2))
        return
    rows, others, left = found["runs"], found["other_jobs"], found["seconds_left"]
    width = max((len(row["run"]) for row in rows), default=0)
    for row in rows:
        print(f"{row['run']:{width}}  {row['state']:11}  {row['detail']}".rstrip())
    counts = ", ".join(f"{count} {state}" for state, count in Counter(row["state"] for row in rows).items())
    print(f"\nStudy {chosen.name}. Runs: {counts or 'none'}.")
    print(f"Other jobs: {others['done']} up to date, {len(others['to_do'])} to build.")
    if left is None:
        print("Time left: unknown until a run has finished an epoch.")
    elif left:
        print(f"Time left for training: about {duration(left)} on one core, {duration(left / 2)} on two.")
