# What goes over the wire: inputs, delta-compressed snapshots, and interest management.
