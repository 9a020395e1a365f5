"""The paper's study: data, training, scores, tracking and the report. Import from its modules."""
