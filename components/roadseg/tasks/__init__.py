"""What is being learnt. A task owns its targets, loss, activation, metric, decision rule and exports."""
