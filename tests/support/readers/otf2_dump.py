"""Prints each archive that is named as one line of JSON, as python3-otf2 reads it."""
import json
import sys

import otf2


def word(value):
    return str(value).rpartition(".")[2]


def dump(path):
    with otf2.reader.open(path) as trace:
        definitions = trace.definitions
        events = {location: [] for location in definitions.locations}
        regions = {region: index for index, region in enumerate(definitions.regions)}
        for location, event in trace.events:
            attributes = {key.name: str(value) for key, value in (event.attributes or {}).items()}
            events[location].append([type(event).__name__, str(event.time), regions[event.region], attributes])
        clock = definitions.clock_properties
        return {
            "clock": {
                "ticksPerSecond": clock.timer_resolution,
                "offset": str(clock.global_offset),
                "length": clock.trace_length,
            },
            "regions": [{"name": it.name, "role": word(it.region_role), "paradigm": word(it.paradigm)} for it in regions],
            "locations": [
                {
                    "name": it.name,
                    "type": word(it.type),
                    "group": it.group.name,
                    "groupType": word(it.group.location_group_type),
                    "node": f"{it.group.system_tree_parent.class_name} {it.group.system_tree_parent.name}",
                    "declaredEvents": it.number_of_events,
                    "events": events[it],
                }
                for it in definitions.locations
            ],
        }


for argument in sys.argv[1:]:
    print(json.dumps(dump(argument)))
