from pcprobe.commands import _options as options


def command(study: options.Study = None, config: options.Config = None) -> None:
    """Try each condition for a moment, and say which solver it gets and how long the study will take."""
    from pcprobe.data.sources import load_images
    from pcprobe.network.runtime import device_name, prepare
    from pcprobe.network.timing import evaluation_cost, training_cost
    from pcprobe.network.training import Trainer
    from pcprobe.progress import duration
    from pcprobe.studies.loading import network_study

    chosen = network_study(study, config)
    images = load_images(chosen.data, chosen.data_dir)
    train, test = images.train, images.test
    classes = int(max(train.labels.max(), test.labels.max())) + 1
    device, total, width = prepare(chosen.threads, chosen.device), 0.0, max(map(len, chosen.conditions))
    print(f"{len(train.labels):,} training and {len(test.labels):,} test images of {classes} classes")
    for name in chosen.commands:
        print(f"{name:{width}}  an outside command, which is not tried or counted")
    for name in chosen.network_conditions:
        trainer = Trainer(name, chosen.run_settings(name, chosen.seeds[0]), train, classes, device)
        training = training_cost(trainer)
        runs = [run for run in chosen.runs() if run.condition == name]
        costs = [evaluation_cost(trainer, test, settings) for settings in chosen.probes(runs[0])]
        seconds = [
            sum(
                cost["seconds"] + cost["seconds_per_image"] * settings.images
                for cost, settings in zip(costs, chosen.probes(run), strict=True)
            )
            for run in runs
        ]
        total += training["seconds"] * len(runs) + sum(seconds)
        solvers = "+".join(sorted({cost["solver"] for cost in costs})) or "no probe"
        print(
            f"{name:{width}}  {len(runs)} runs, each {duration(training['seconds'])} to train "
            f"({training['solver']}) and {duration(seconds[0])} to evaluate ({solvers})"
        )
    print(f"About {duration(total)} on {device_name(chosen.device)}, one job at a time.")
    print("The solver check is repeated on the trained weights; work that fails it goes to literal.")
