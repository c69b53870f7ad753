"""Binary, multiclass and multilabel tasks."""
