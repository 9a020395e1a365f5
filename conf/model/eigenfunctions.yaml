_target_: drumhead.networks.EigenfunctionFNO # called with resolution, outputs and any other key here
