# The file that a bare `mlflow ui` opens.
database: mlflow.db
