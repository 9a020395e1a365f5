_target_: drumhead.networks.EigenvalueCNN # called with resolution, outputs and any other key here
