"""The paper's tables and figure, from a folder that shell/experiments.sh wrote."""
