SHARDS = {shard.name: shard for shard in PLAN.dataset.shards.values()}
STORES = [store.as_posix() for store in PLAN.dataset.shards]


rule data:
    """Every shard."""
    input:
        STORES,


rule shard:
    """Generate, solve and encode the domains of one range of indices."""
    input:
        redo_outdated("shard"),
    output:
        directory(f"{RESULTS}/data/{{shard}}.zarr"),
    log:
        f"{RESULTS}/logs/shard-{{shard}}.log",
    wildcard_constraints:
        shard=r"\d+-\d+",
    params:
        shard=lambda wildcards: SHARDS[wildcards.shard].model_dump(mode="json"),
    threads: 1
    script:
        "../scripts/shard.py"
