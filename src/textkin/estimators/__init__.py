"""scikit-learn estimators: thin fronts over the code that training uses."""
