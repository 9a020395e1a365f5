# Nothing goes to MLflow. The files under results/ are the same.
database: null
