from pathlib import Path

from drumhead.experiments.provenance import made_otherwise


def redo_outdated(name):
    """An input of no files, for the rule of this name, whose params may depend on wildcards alone.

    Snakemake sees a changed setting only through its own records in .snakemake/, so without this it would keep,
    as they are, any results that were copied here.
    """

    def no_files(wildcards):
        stage = workflow.get_rule(name)
        settings = {key: value(wildcards) if callable(value) else value for key, value in stage.params.items()}
        outputs, _ = stage.expand_output(wildcards)
        if made_otherwise(Path(outputs[0]), settings) or not PLAN.outdated.isdisjoint(outputs):
            workflow.dag.forcefiles.update(outputs)
        return []

    return no_files
