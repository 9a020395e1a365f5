server: ${oc.env:MLFLOW_TRACKING_URI}
