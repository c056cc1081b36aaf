"""Linear SVM and naive Bayes."""
