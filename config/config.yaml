# A file in config/studies/. `--config study=NAME` overrides it.
study: demo

# Any key of a study can be set here too, for whichever study is selected. For example:
# data_dir: ~/datasets
