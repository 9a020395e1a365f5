"""Labels, training and scores of the surrogate."""
