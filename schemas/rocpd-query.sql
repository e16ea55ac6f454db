-- The views that `rocprof-ts query` adds. They are no part of ROCm's schema, and so of no file.

-- Each launch runs each node once, so a node's nth run belongs to the nth launch.
CREATE TEMP VIEW graph_nodes AS
SELECT w.guid, p.pid, w.graph_id,
       row_number() OVER (PARTITION BY w.guid, w.graph_id, w.node_id ORDER BY w.start) AS launch,
       w.node_id, w.type, w.name, w.start, w.end, w.end - w.start AS duration, p.extdata ->> 'rank' AS rank
FROM (
    SELECT d.guid, d.pid, d.extdata ->> 'graph_exec_id' AS graph_id, d.extdata ->> 'graph_node_id' AS node_id,
           'kernel' AS type, k.display_name AS name, d.start, d.end
    FROM rocpd_kernel_dispatch d
    JOIN rocpd_info_kernel_symbol k ON k.id = d.kernel_id AND k.guid = d.guid
    WHERE d.extdata <> '{}'
    UNION ALL
    SELECT c.guid, c.pid, c.extdata ->> 'graph_exec_id', c.extdata ->> 'graph_node_id', 'copy', s.string, c.start, c.end
    FROM rocpd_memory_copy c
    JOIN rocpd_string s ON s.id = c.name_id AND s.guid = c.guid
    WHERE c.extdata <> '{}'
) w
JOIN rocpd_info_process p ON p.id = w.pid AND p.guid = w.guid;

CREATE TEMP VIEW graph_launches AS
SELECT guid, pid, graph_id, launch, count(*) AS nodes, min(start) AS start, max("end") AS "end",
       max("end") - min(start) AS duration, sum(duration) AS gpu_time, rank
FROM graph_nodes
GROUP BY guid, graph_id, launch;

CREATE TEMP VIEW graphs AS
SELECT guid, pid, graph_id, count(*) AS launches, max(nodes) AS nodes, sum(duration) AS duration,
       sum(gpu_time) AS gpu_time, rank
FROM graph_launches
GROUP BY guid, graph_id
ORDER BY gpu_time DESC;

-- `line_info` has the frame of the user's own code.
CREATE TEMP VIEW kernel_lines AS
SELECT d.id, d.guid, p.pid, d.tid, k.display_name AS name, d.start, d.end, d.end - d.start AS duration,
       e.line_info ->> '$.entries[0].program_counter.function' AS function,
       e.line_info ->> '$.entries[0].program_counter.filename' AS file,
       e.line_info ->> '$.entries[0].program_counter.line_number' AS line,
       e.call_stack, p.extdata ->> 'rank' AS rank
FROM rocpd_kernel_dispatch d
JOIN rocpd_event e ON e.id = d.event_id AND e.guid = d.guid
JOIN rocpd_info_kernel_symbol k ON k.id = d.kernel_id AND k.guid = d.guid
JOIN rocpd_info_process p ON p.id = d.pid AND p.guid = d.guid;
