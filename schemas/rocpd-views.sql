-- The views of ROCm's rocpd schema 3.0.0, but for those of counters. Ids are unique only within one process,
-- so every join also matches the guid: the views stay right over several processes' tables.
-- The column `rank` is ours. It comes last, so that ROCm's columns keep their places.

CREATE VIEW processes AS
SELECT p.nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, n.version AS system_version,
  p.guid, p.ppid, p.pid, p.init, p.start, p.end, p.fini, p.command,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_info_process p
JOIN rocpd_info_node n ON n.id = p.nid AND n.guid = p.guid;

CREATE VIEW threads AS
SELECT t.nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, n.version AS system_version,
  t.guid, p.ppid, p.pid, t.tid, t.start, t.end, t.name,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_info_thread t
JOIN rocpd_info_process p ON p.id = t.pid AND p.guid = t.guid
JOIN rocpd_info_node n ON n.id = t.nid AND n.guid = t.guid;

CREATE VIEW code_objects AS
SELECT c.id, c.guid, c.nid, p.pid, a.absolute_index AS agent_abs_index,
  c.uri, c.load_base, c.load_size, c.load_delta, c.storage_type AS storage_type_str,
  json_extract(c.extdata, '$.size') AS code_object_size,
  json_extract(c.extdata, '$.storage_type') AS storage_type,
  json_extract(c.extdata, '$.memory_base') AS memory_base,
  json_extract(c.extdata, '$.memory_size') AS memory_size,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_info_code_object c
JOIN rocpd_info_process p ON p.id = c.pid AND p.guid = c.guid
LEFT JOIN rocpd_info_agent a ON a.id = c.agent_id AND a.guid = c.guid;

CREATE VIEW kernel_symbols AS
SELECT k.id, k.guid, k.nid, p.pid, k.code_object_id, k.kernel_name, k.display_name, k.kernel_object,
  k.kernarg_segment_size, k.kernarg_segment_alignment, k.group_segment_size, k.private_segment_size,
  k.sgpr_count, k.arch_vgpr_count, k.accum_vgpr_count,
  json_extract(k.extdata, '$.size') AS kernel_symbol_size,
  json_extract(k.extdata, '$.kernel_id') AS kernel_id,
  json_extract(k.extdata, '$.kernel_code_entry_byte_offset') AS kernel_code_entry_byte_offset,
  json_extract(k.extdata, '$.formatted_kernel_name') AS formatted_kernel_name,
  json_extract(k.extdata, '$.demangled_kernel_name') AS demangled_kernel_name,
  json_extract(k.extdata, '$.truncated_kernel_name') AS truncated_kernel_name,
  json_extract(k.extdata, '$.kernel_address.handle') AS kernel_address,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_info_kernel_symbol k
JOIN rocpd_info_process p ON p.id = k.pid AND p.guid = k.guid;

CREATE VIEW regions AS
SELECT r.id, r.guid, c.string AS category, n.string AS name, r.nid, p.pid, t.tid,
  r.start, r.end, r.end - r.start AS duration,
  r.event_id, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id, e.extdata, e.call_stack, e.line_info,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_region r
JOIN rocpd_event e ON e.id = r.event_id AND e.guid = r.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = r.guid
JOIN rocpd_string n ON n.id = r.name_id AND n.guid = r.guid
JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid
JOIN rocpd_info_thread t ON t.id = r.tid AND t.guid = r.guid;

CREATE VIEW samples AS
SELECT s.id, s.guid, c.string AS category, n.string AS name, k.nid, p.pid, t.tid, s.timestamp,
  s.event_id, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id, e.extdata, e.call_stack, e.line_info,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_sample s
JOIN rocpd_track k ON k.id = s.track_id AND k.guid = s.guid
JOIN rocpd_event e ON e.id = s.event_id AND e.guid = s.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = s.guid
JOIN rocpd_string n ON n.id = k.name_id AND n.guid = s.guid
JOIN rocpd_info_process p ON p.id = k.pid AND p.guid = s.guid
LEFT JOIN rocpd_info_thread t ON t.id = k.tid AND t.guid = s.guid;

CREATE VIEW sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "END", 0 AS duration,
  event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info, rank
FROM samples;

CREATE VIEW regions_and_samples AS
SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;

CREATE VIEW region_args AS
SELECT r.id, r.guid, r.nid, p.pid, a.type, a.name, a.value,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_region r
JOIN rocpd_arg a ON a.event_id = r.event_id AND a.guid = r.guid
JOIN rocpd_info_process p ON p.id = r.pid AND p.guid = r.guid;

CREATE VIEW events_args AS
SELECT a.event_id, c.string AS category, e.stack_id, e.parent_stack_id, e.correlation_id,
  a.position AS arg_position, a.type AS arg_type, a.name AS arg_name, a.value AS arg_value,
  e.call_stack, e.line_info, a.extdata,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_arg a
JOIN rocpd_event e ON e.id = a.event_id AND e.guid = a.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = a.guid
LEFT JOIN rocpd_info_process p ON p.guid = a.guid;

CREATE VIEW stream_args AS
SELECT a.id AS argument_id, a.event_id, a.position AS arg_position, a.type AS arg_type, a.value AS arg_value,
  s.id AS stream_id, s.nid, p.pid, s.name AS stream_name, s.extdata,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_arg a
JOIN rocpd_info_stream s ON s.id = json_extract(a.extdata, '$.stream_id') AND s.guid = a.guid
JOIN rocpd_info_process p ON p.id = s.pid AND p.guid = a.guid
WHERE a.name = 'stream';

CREATE VIEW kernels AS
SELECT d.id, d.guid, t.tid, c.string AS category, r.string AS region, k.display_name AS name, d.nid, p.pid,
  a.absolute_index AS agent_abs_index, a.logical_index AS agent_log_index,
  a.type_index AS agent_type_index, a.type AS agent_type,
  k.code_object_id, d.kernel_id, d.dispatch_id, d.stream_id, d.queue_id, q.name AS queue, s.name AS stream,
  d.start, d.end, d.end - d.start AS duration,
  d.grid_size_x AS grid_x, d.grid_size_y AS grid_y, d.grid_size_z AS grid_z,
  d.workgroup_size_x AS workgroup_x, d.workgroup_size_y AS workgroup_y, d.workgroup_size_z AS workgroup_z,
  d.group_segment_size AS lds_size, d.private_segment_size AS scratch_size,
  k.arch_vgpr_count AS vgpr_count, k.accum_vgpr_count, k.sgpr_count,
  k.group_segment_size AS static_lds_size, k.private_segment_size AS static_scratch_size,
  e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_kernel_dispatch d
JOIN rocpd_event e ON e.id = d.event_id AND e.guid = d.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = d.guid
JOIN rocpd_info_process p ON p.id = d.pid AND p.guid = d.guid
JOIN rocpd_info_agent a ON a.id = d.agent_id AND a.guid = d.guid
JOIN rocpd_info_kernel_symbol k ON k.id = d.kernel_id AND k.guid = d.guid
LEFT JOIN rocpd_string r ON r.id = d.region_name_id AND r.guid = d.guid
LEFT JOIN rocpd_info_thread t ON t.id = d.tid AND t.guid = d.guid
LEFT JOIN rocpd_info_queue q ON q.id = d.queue_id AND q.guid = d.guid
LEFT JOIN rocpd_info_stream s ON s.id = d.stream_id AND s.guid = d.guid;

CREATE VIEW memory_copies AS
SELECT m.id, m.guid, c.string AS category, m.nid, p.pid, t.tid, m.start, m.end, m.end - m.start AS duration,
  n.string AS name, r.string AS region_name,
  m.stream_id, m.queue_id, s.name AS stream_name, q.name AS queue_name, m.size,
  dst.name AS dst_device, dst.absolute_index AS dst_agent_abs_index, dst.logical_index AS dst_agent_log_index,
  dst.type_index AS dst_agent_type_index, dst.type AS dst_agent_type, m.dst_address,
  src.name AS src_device, src.absolute_index AS src_agent_abs_index, src.logical_index AS src_agent_log_index,
  src.type_index AS src_agent_type_index, src.type AS src_agent_type, m.src_address,
  e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_memory_copy m
JOIN rocpd_event e ON e.id = m.event_id AND e.guid = m.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = m.guid
JOIN rocpd_string n ON n.id = m.name_id AND n.guid = m.guid
JOIN rocpd_info_process p ON p.id = m.pid AND p.guid = m.guid
LEFT JOIN rocpd_string r ON r.id = m.region_name_id AND r.guid = m.guid
LEFT JOIN rocpd_info_thread t ON t.id = m.tid AND t.guid = m.guid
LEFT JOIN rocpd_info_agent dst ON dst.id = m.dst_agent_id AND dst.guid = m.guid
LEFT JOIN rocpd_info_agent src ON src.id = m.src_agent_id AND src.guid = m.guid
LEFT JOIN rocpd_info_queue q ON q.id = m.queue_id AND q.guid = m.guid
LEFT JOIN rocpd_info_stream s ON s.id = m.stream_id AND s.guid = m.guid;

CREATE VIEW memory_allocations AS
SELECT m.id, m.guid, c.string AS category, m.nid, p.pid, t.tid, m.start, m.end, m.end - m.start AS duration,
  m.type, m.level, a.name AS agent_name, a.absolute_index AS agent_abs_index,
  a.logical_index AS agent_log_index, a.type_index AS agent_type_index, a.type AS agent_type,
  m.address, m.size, m.queue_id, q.name AS queue_name, m.stream_id, s.name AS stream_name,
  e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
  json_extract(p.extdata, '$.rank') AS rank
FROM rocpd_memory_allocate m
JOIN rocpd_event e ON e.id = m.event_id AND e.guid = m.guid
JOIN rocpd_string c ON c.id = e.category_id AND c.guid = m.guid
JOIN rocpd_info_process p ON p.id = m.pid AND p.guid = m.guid
LEFT JOIN rocpd_info_thread t ON t.id = m.tid AND t.guid = m.guid
LEFT JOIN rocpd_info_agent a ON a.id = m.agent_id AND a.guid = m.guid
LEFT JOIN rocpd_info_queue q ON q.id = m.queue_id AND q.guid = m.guid
LEFT JOIN rocpd_info_stream s ON s.id = m.stream_id AND s.guid = m.guid;

CREATE VIEW scratch_memory AS
SELECT v.id, v.guid, v.nid, v.pid, v.type AS operation,
  v.agent_name, v.agent_abs_index, v.agent_log_index, v.agent_type_index, v.agent_type,
  v.queue_id, v.tid, json_extract(m.extdata, '$.flags') AS alloc_flags,
  v.start, v.end, v.duration, v.size, v.address,
  v.corr_id AS correlation_id, v.stack_id, v.parent_stack_id, v.corr_id, v.category, e.extdata AS event_extdata,
  v.rank
FROM memory_allocations v
JOIN rocpd_memory_allocate m ON m.id = v.id AND m.guid = v.guid
JOIN rocpd_event e ON e.id = m.event_id AND e.guid = v.guid
WHERE v.level = 'SCRATCH'
ORDER BY v.start;

-- In microseconds. Averages are cut to whole nanoseconds, as ROCm's are.
CREATE VIEW top_kernels AS
SELECT name, count(*) AS total_calls, total(duration) / 1000 AS total_duration,
  sum(duration) / count(*) / 1000.0 AS average,
  100 * total(duration) / total(total(duration)) OVER () AS percentage
FROM kernels
GROUP BY name
ORDER BY total_duration DESC;

CREATE VIEW top AS
SELECT name, count(*) AS total_calls, total(duration) / 1000 AS total_duration,
  sum(duration) / count(*) / 1000.0 AS average,
  100 * total(duration) / total(total(duration)) OVER () AS percentage
FROM (
  SELECT name, duration FROM kernels
  UNION ALL SELECT name, duration FROM memory_copies
  UNION ALL SELECT name, duration FROM regions
)
GROUP BY name
ORDER BY total_duration DESC;

-- An agent's kernels and inbound copies, as a share of the time from the first such work to the last.
CREATE VIEW busy AS
WITH work AS (
  SELECT guid, agent_id, start, "end" FROM rocpd_kernel_dispatch
  UNION ALL SELECT guid, dst_agent_id, start, "end" FROM rocpd_memory_copy
), span AS (
  SELECT max("end") - min(start) AS ns FROM work
)
SELECT w.agent_id, a.type, sum(w.end - w.start) AS GpuTime, span.ns AS WallTime,
  total(w.end - w.start) / span.ns AS Busy
FROM work w
JOIN rocpd_info_agent a ON a.id = w.agent_id AND a.guid = w.guid
JOIN span
GROUP BY w.agent_id, w.guid;
