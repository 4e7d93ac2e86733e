study: outside
