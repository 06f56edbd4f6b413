SET check_function_bodies = false;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.phasegate_enqueue(queue text, tenant text, run_id text) RETURNS void
    LANGUAGE sql
    AS $$
            INSERT INTO procrastinate_jobs (queue_name, task_name, args, scheduled_at)
            VALUES (queue, 'phasegate.wake', jsonb_build_object('tenant', tenant, 'run_id', run_id), now())
        $$;
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.phasegate_approvals (
    id text NOT NULL,
    thread text NOT NULL,
    tenant text,
    role text NOT NULL,
    requested_by text NOT NULL,
    status text NOT NULL,
    requested_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    data text NOT NULL
);
CREATE TABLE public.phasegate_checkpoint_writes (
    thread text NOT NULL,
    namespace text NOT NULL,
    checkpoint text NOT NULL,
    task text NOT NULL,
    "position" integer NOT NULL,
    path text NOT NULL,
    channel text NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.phasegate_checkpoints (
    thread text NOT NULL,
    namespace text NOT NULL,
    id text NOT NULL,
    parent text,
    data text NOT NULL
);
CREATE TABLE public.phasegate_inputs (
    thread text NOT NULL,
    number integer NOT NULL,
    request_id text,
    after_seq integer NOT NULL,
    kind text NOT NULL,
    data text
);
CREATE TABLE public.phasegate_journal (
    thread text NOT NULL,
    seq integer NOT NULL,
    step integer NOT NULL,
    at timestamp with time zone NOT NULL,
    kind text NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.phasegate_notices (
    thread text NOT NULL,
    seq integer NOT NULL,
    due_at timestamp with time zone NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.phasegate_operations (
    id text NOT NULL,
    thread text NOT NULL,
    status text NOT NULL,
    reference text,
    held_key text
);
CREATE TABLE public.phasegate_queue_version (
    migration text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.phasegate_runs (
    thread text NOT NULL,
    id text NOT NULL,
    tenant text,
    caller_id text NOT NULL,
    workflow text NOT NULL,
    version integer NOT NULL,
    status text NOT NULL,
    phase text NOT NULL,
    holder text,
    epoch integer NOT NULL,
    claims integer NOT NULL,
    seq integer NOT NULL,
    inputs integer NOT NULL,
    due_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    snapshot text NOT NULL
);
CREATE TABLE public.phasegate_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
INSERT INTO public.phasegate_approvals VALUES ('ap-5d37ac735aa5293e', 'college/needs_approval', 'college', 'bursar', 'student', 'open', '2026-12-26 11:30:57.456821+00', '2027-01-02 11:30:57.456821+00', '{"id":"ap-5d37ac735aa5293e","run_id":"needs_approval","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.456821Z","expires_at":"2027-01-02T11:30:57.456821Z","status":"open","decided_by":null,"decided_at":null,"reason":null,"amendment":null,"barred":[]}');
INSERT INTO public.phasegate_approvals VALUES ('ap-35a4c041050781dc', 'college/decided', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.479449+00', '2027-01-02 11:30:57.479449+00', '{"id":"ap-35a4c041050781dc","run_id":"decided","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"cheque","account":"decided","amount":"140"},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.479449Z","expires_at":"2027-01-02T11:30:57.479449Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.484057Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-4c9cc2afd26f780a', 'college/timer', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.514465+00', '2027-01-02 11:30:57.514465+00', '{"id":"ap-4c9cc2afd26f780a","run_id":"timer","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.514465Z","expires_at":"2027-01-02T11:30:57.514465Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.519297Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-262700b8b37a2a9e', 'college/pending', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.580318+00', '2027-01-02 11:30:57.580318+00', '{"id":"ap-262700b8b37a2a9e","run_id":"pending","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.580318Z","expires_at":"2027-01-02T11:30:57.580318Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.584269Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-26c917e817bebdcd', 'college/error', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.655009+00', '2027-01-02 11:30:57.655009+00', '{"id":"ap-26c917e817bebdcd","run_id":"error","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.655009Z","expires_at":"2027-01-02T11:30:57.655009Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.660124Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-11645e7990d5da8b', 'college/unrecorded', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.719859+00', '2027-01-02 11:30:57.719859+00', '{"id":"ap-11645e7990d5da8b","run_id":"unrecorded","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.719859Z","expires_at":"2027-01-02T11:30:57.719859Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.727681Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-3b59da7db4398f26', 'college/outcome_unknown', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:30:57.792081+00', '2027-01-02 11:30:57.792081+00', '{"id":"ap-3b59da7db4398f26","run_id":"outcome_unknown","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.792081Z","expires_at":"2027-01-02T11:30:57.792081Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.798491Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-bf8f5ec55ff021fd', 'college/killed_before_the_bank_paid', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:31:02.402186+00', '2027-01-02 11:31:02.402186+00', '{"id":"ap-bf8f5ec55ff021fd","run_id":"killed_before_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:31:02.402186Z","expires_at":"2027-01-02T11:31:02.402186Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.411313Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_approvals VALUES ('ap-32d82ede8fc22a30', 'college/killed_after_the_bank_paid', 'college', 'bursar', 'student', 'approved', '2026-12-26 11:31:02.664375+00', '2027-01-02 11:31:02.664375+00', '{"id":"ap-32d82ede8fc22a30","run_id":"killed_after_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:31:02.664375Z","expires_at":"2027-01-02T11:31:02.664375Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.670820Z","reason":null,"amendment":null}');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_input', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.415263+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"needs_input","amount":"10.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_input', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.423117+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"needs_input","amount":"10.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/signal', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.428050+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"transcript","status":"running","state":{"grant":{"kind":"cheque","account":"signal","amount":"120"},"transcript":null},"branch:to:transcript":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:transcript":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/signal', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.430169+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"transcript","status":"waiting","state":{"grant":{"kind":"cheque","account":"signal","amount":"120"},"transcript":null}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_approval', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.436085+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_approval', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.438461+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_approval', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.451584+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/needs_approval', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.456211+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/decided', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.463771+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/decided', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.465637+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/decided', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.475261+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/decided', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.479036+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.498859+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.501285+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.509632+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.514265+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.527996+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.531550+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"cool_off","status":"running","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:cool_off":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:cool_off":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/timer', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:57.533911+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"cool_off","status":"waiting","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":7,"status":7,"state":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.538835+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:check":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.541007+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":2,"status":2,"state":2,"branch:to:check":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.543188+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:check":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.545274+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":4,"status":4,"state":4,"branch:to:check":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.547297+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:check":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.549492+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:check":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:57.551289+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":7,"status":7,"state":7,"branch:to:check":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000008', '00000000-0000-0000-0000-000000000007', '[{"v":4,"ts":"2026-12-26T11:30:57.553250+00:00","id":"00000000-0000-0000-0000-000000000008","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":8,"status":8,"state":8,"branch:to:check":8},"versions_seen":{},"updated_channels":null},{"source":"loop","step":8,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-000000000009', '00000000-0000-0000-0000-000000000008', '[{"v":4,"ts":"2026-12-26T11:30:57.555051+00:00","id":"00000000-0000-0000-0000-000000000009","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":9,"status":9,"state":9,"branch:to:check":9},"versions_seen":{},"updated_channels":null},{"source":"loop","step":9,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-00000000000a', '00000000-0000-0000-0000-000000000009', '[{"v":4,"ts":"2026-12-26T11:30:57.556799+00:00","id":"00000000-0000-0000-0000-00000000000a","channel_values":{"phase":"check","status":"running","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:check":null},"channel_versions":{"phase":10,"status":10,"state":10,"branch:to:check":10},"versions_seen":{},"updated_channels":null},{"source":"loop","step":10,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/limit_reached', '', '00000000-0000-0000-0000-00000000000b', '00000000-0000-0000-0000-00000000000a', '[{"v":4,"ts":"2026-12-26T11:30:57.558502+00:00","id":"00000000-0000-0000-0000-00000000000b","channel_values":{"phase":"check","status":"limit_reached","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":11,"status":11,"state":11},"versions_seen":{},"updated_channels":null},{"source":"loop","step":11,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.563289+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.565935+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.576024+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.579821+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.591965+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.595679+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/pending', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:57.613955+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"pay","status":"waiting","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":7,"status":7,"state":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.624393+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.628492+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.648213+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.654562+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.668901+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.674028+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/error', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:57.684535+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"pay","status":"error","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":7,"status":7,"state":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.695563+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.701749+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.713383+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.719539+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.738714+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.745791+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/unrecorded', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:57.763688+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"pay","status":"error","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":7,"status":7,"state":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:57.771242+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:57.774314+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:57.786855+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:57.791769+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:57.809908+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:30:57.814590+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/outcome_unknown', '', '00000000-0000-0000-0000-000000000007', '00000000-0000-0000-0000-000000000006', '[{"v":4,"ts":"2026-12-26T11:30:59.100495+00:00","id":"00000000-0000-0000-0000-000000000007","channel_values":{"phase":"pay","status":"outcome_unknown","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":7,"status":7,"state":7},"versions_seen":{},"updated_channels":null},{"source":"loop","step":7,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:30:59.109868+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:30:59.112878+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:30:59.126914+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:30:59.130700+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":4,"status":4,"state":4,"branch:to:schedule":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:30:59.132820+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:pay":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/key', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:31:02.218249+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"waiting","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":6,"status":6,"state":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:31:02.224452+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:31:02.226675+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:31:02.358091+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:31:02.398976+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:31:02.422386+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_before_the_bank_paid', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:31:02.426321+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000001', NULL, '[{"v":4,"ts":"2026-12-26T11:31:02.461472+00:00","id":"00000000-0000-0000-0000-000000000001","channel_values":{"phase":"confirm","status":"running","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:confirm":null},"channel_versions":{"phase":1,"status":1,"state":1,"branch:to:confirm":1},"versions_seen":{},"updated_channels":null},{"source":"loop","step":1,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '[{"v":4,"ts":"2026-12-26T11:31:02.465670+00:00","id":"00000000-0000-0000-0000-000000000002","channel_values":{"phase":"confirm","status":"needs_input","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":2,"status":2,"state":2},"versions_seen":{},"updated_channels":null},{"source":"loop","step":2,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000003', '00000000-0000-0000-0000-000000000002', '[{"v":4,"ts":"2026-12-26T11:31:02.623575+00:00","id":"00000000-0000-0000-0000-000000000003","channel_values":{"phase":"approve","status":"running","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:approve":null},"channel_versions":{"phase":3,"status":3,"state":3,"branch:to:approve":3},"versions_seen":{},"updated_channels":null},{"source":"loop","step":3,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000004', '00000000-0000-0000-0000-000000000003', '[{"v":4,"ts":"2026-12-26T11:31:02.660564+00:00","id":"00000000-0000-0000-0000-000000000004","channel_values":{"phase":"approve","status":"needs_approval","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}},"channel_versions":{"phase":4,"status":4,"state":4},"versions_seen":{},"updated_channels":null},{"source":"loop","step":4,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000005', '00000000-0000-0000-0000-000000000004', '[{"v":4,"ts":"2026-12-26T11:31:02.680036+00:00","id":"00000000-0000-0000-0000-000000000005","channel_values":{"phase":"schedule","status":"running","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:schedule":null},"channel_versions":{"phase":5,"status":5,"state":5,"branch:to:schedule":5},"versions_seen":{},"updated_channels":null},{"source":"loop","step":5,"parents":{}}]');
INSERT INTO public.phasegate_checkpoints VALUES ('college/killed_after_the_bank_paid', '', '00000000-0000-0000-0000-000000000006', '00000000-0000-0000-0000-000000000005', '[{"v":4,"ts":"2026-12-26T11:31:02.683772+00:00","id":"00000000-0000-0000-0000-000000000006","channel_values":{"phase":"pay","status":"running","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"branch:to:pay":null},"channel_versions":{"phase":6,"status":6,"state":6,"branch:to:pay":6},"versions_seen":{},"updated_channels":null},{"source":"loop","step":6,"parents":{}}]');
INSERT INTO public.phasegate_inputs VALUES ('college/needs_approval', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/decided', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/decided', 2, NULL, 11, 'decision', '{"approval":{"id":"ap-35a4c041050781dc","run_id":"decided","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"cheque","account":"decided","amount":"140"},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.479449Z","expires_at":"2027-01-02T11:30:57.479449Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.484057Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_inputs VALUES ('college/timer', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/timer', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/pending', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/pending', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/error', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/error', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/unrecorded', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/unrecorded', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/outcome_unknown', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/outcome_unknown', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/key', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/killed_before_the_bank_paid', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/killed_before_the_bank_paid', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/killed_after_the_bank_paid', 1, NULL, 5, 'message', NULL);
INSERT INTO public.phasegate_inputs VALUES ('college/killed_after_the_bank_paid', 2, NULL, 11, 'decision', NULL);
INSERT INTO public.phasegate_journal VALUES ('college/needs_input', 1, 0, '2026-12-26 11:30:57.409718+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"needs_input","amount":"10.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_input', 2, 1, '2026-12-26 11:30:57.420856+00', 'passed', '{"guard":"check","field":"grant","digest":"59ab5809083fc4d562599f889e1f352f","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_input', 3, 1, '2026-12-26 11:30:57.420856+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_input', 4, 2, '2026-12-26 11:30:57.424138+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_input', 5, 2, '2026-12-26 11:30:57.424138+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/signal', 1, 0, '2026-12-26 11:30:57.42586+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"cheque","account":"signal","amount":"120"},"transcript":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/signal', 2, 1, '2026-12-26 11:30:57.428898+00', 'moved', '{"from":"check","to":"transcript"}');
INSERT INTO public.phasegate_journal VALUES ('college/signal', 3, 2, '2026-12-26 11:30:57.430871+00', 'stopped', '{"status":"waiting","phase":"transcript"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 1, 0, '2026-12-26 11:30:57.432686+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 2, 1, '2026-12-26 11:30:57.437054+00', 'passed', '{"guard":"check","field":"grant","digest":"c2edacc737feead87c8511313a584f75","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 3, 1, '2026-12-26 11:30:57.437054+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 4, 2, '2026-12-26 11:30:57.439389+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 5, 2, '2026-12-26 11:30:57.439389+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 6, 3, '2026-12-26 11:30:57.452888+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.442274+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 7, 3, '2026-12-26 11:30:57.452888+00', 'passed', '{"guard":"confirm","field":"grant","digest":"c2edacc737feead87c8511313a584f75","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 8, 3, '2026-12-26 11:30:57.452888+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 9, 4, '2026-12-26 11:30:57.457431+00', 'approval', '{"id":"ap-5d37ac735aa5293e","status":"open","role":"bursar","payload":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 10, 4, '2026-12-26 11:30:57.457431+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/needs_approval', 11, 4, '2026-12-26 11:30:57.457431+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 1, 0, '2026-12-26 11:30:57.46087+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 2, 1, '2026-12-26 11:30:57.464621+00', 'passed', '{"guard":"check","field":"grant","digest":"a10bb68ddc04b1f2ca4d43249db73207","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 3, 1, '2026-12-26 11:30:57.464621+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 4, 2, '2026-12-26 11:30:57.466382+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 5, 2, '2026-12-26 11:30:57.466382+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 6, 3, '2026-12-26 11:30:57.476444+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.468090+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 7, 3, '2026-12-26 11:30:57.476444+00', 'passed', '{"guard":"confirm","field":"grant","digest":"a10bb68ddc04b1f2ca4d43249db73207","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 8, 3, '2026-12-26 11:30:57.476444+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 9, 4, '2026-12-26 11:30:57.479975+00', 'approval', '{"id":"ap-35a4c041050781dc","status":"open","role":"bursar","payload":{"kind":"cheque","account":"decided","amount":"140"}}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 10, 4, '2026-12-26 11:30:57.479975+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/decided', 11, 4, '2026-12-26 11:30:57.479975+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 1, 0, '2026-12-26 11:30:57.494793+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 2, 1, '2026-12-26 11:30:57.499925+00', 'passed', '{"guard":"check","field":"grant","digest":"46ab89db7432b2e9e14688b357743148","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 3, 1, '2026-12-26 11:30:57.499925+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 4, 2, '2026-12-26 11:30:57.502108+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 5, 2, '2026-12-26 11:30:57.502108+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 6, 3, '2026-12-26 11:30:57.510652+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.503949+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 7, 3, '2026-12-26 11:30:57.510652+00', 'passed', '{"guard":"confirm","field":"grant","digest":"46ab89db7432b2e9e14688b357743148","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 8, 3, '2026-12-26 11:30:57.510652+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 9, 4, '2026-12-26 11:30:57.515382+00', 'approval', '{"id":"ap-4c9cc2afd26f780a","status":"open","role":"bursar","payload":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 10, 4, '2026-12-26 11:30:57.515382+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 11, 4, '2026-12-26 11:30:57.515382+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 12, 5, '2026-12-26 11:30:57.529253+00', 'decision', '{"approval":{"id":"ap-4c9cc2afd26f780a","run_id":"timer","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.514465Z","expires_at":"2027-01-02T11:30:57.514465Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.519297Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 13, 5, '2026-12-26 11:30:57.529253+00', 'passed', '{"guard":"approve","field":"grant","digest":"46ab89db7432b2e9e14688b357743148","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 14, 5, '2026-12-26 11:30:57.529253+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 15, 6, '2026-12-26 11:30:57.532579+00', 'moved', '{"from":"schedule","to":"cool_off"}');
INSERT INTO public.phasegate_journal VALUES ('college/timer', 16, 7, '2026-12-26 11:30:57.534799+00', 'stopped', '{"status":"waiting","phase":"cool_off"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 1, 0, '2026-12-26 11:30:57.53637+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 2, 1, '2026-12-26 11:30:57.539605+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 3, 2, '2026-12-26 11:30:57.541893+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 4, 3, '2026-12-26 11:30:57.543892+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 5, 4, '2026-12-26 11:30:57.546009+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 6, 5, '2026-12-26 11:30:57.547989+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 7, 6, '2026-12-26 11:30:57.550161+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 8, 7, '2026-12-26 11:30:57.552039+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 9, 8, '2026-12-26 11:30:57.553903+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 10, 9, '2026-12-26 11:30:57.555692+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 11, 10, '2026-12-26 11:30:57.557516+00', 'moved', '{"from":"check","to":"check"}');
INSERT INTO public.phasegate_journal VALUES ('college/limit_reached', 12, 11, '2026-12-26 11:30:57.559235+00', 'stopped', '{"status":"limit_reached","phase":"check","reply":"I reached a turn''s limit of steps, 10, before finishing.","limit":"steps"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 1, 0, '2026-12-26 11:30:57.560634+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 2, 1, '2026-12-26 11:30:57.564355+00', 'passed', '{"guard":"check","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 3, 1, '2026-12-26 11:30:57.564355+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 4, 2, '2026-12-26 11:30:57.566891+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 5, 2, '2026-12-26 11:30:57.566891+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 6, 3, '2026-12-26 11:30:57.577232+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.569646+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 7, 3, '2026-12-26 11:30:57.577232+00', 'passed', '{"guard":"confirm","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 8, 3, '2026-12-26 11:30:57.577232+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 9, 4, '2026-12-26 11:30:57.580901+00', 'approval', '{"id":"ap-262700b8b37a2a9e","status":"open","role":"bursar","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 10, 4, '2026-12-26 11:30:57.580901+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 11, 4, '2026-12-26 11:30:57.580901+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 12, 5, '2026-12-26 11:30:57.593151+00', 'decision', '{"approval":{"id":"ap-262700b8b37a2a9e","run_id":"pending","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.580318Z","expires_at":"2027-01-02T11:30:57.580318Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.584269Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 13, 5, '2026-12-26 11:30:57.593151+00', 'passed', '{"guard":"approve","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 14, 5, '2026-12-26 11:30:57.593151+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 15, 6, '2026-12-26 11:30:57.596659+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 16, 7, '2026-12-26 11:30:57.601473+00', 'operation', '{"id":"op-d7586f5be4d241d99a5b276b68f7e587","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"pending\",\"amount\":\"170.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 17, 7, '2026-12-26 11:30:57.607873+00', 'operation', '{"id":"op-d7586f5be4d241d99a5b276b68f7e587","status":"unknown","settled":false,"attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 18, 7, '2026-12-26 11:30:57.615572+00', 'operation', '{"id":"op-d7586f5be4d241d99a5b276b68f7e587","status":"pending","settled":false,"reference":"bank-op-d7586f5be4d241d99a5b276b68f7e587","attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/pending', 19, 7, '2026-12-26 11:30:57.615572+00', 'stopped', '{"status":"waiting","phase":"pay","reply":"This has been accepted, and is not finished yet: pay {\"kind\":\"transfer\",\"account\":\"pending\",\"amount\":\"170.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}."}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 1, 0, '2026-12-26 11:30:57.619583+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 2, 1, '2026-12-26 11:30:57.625953+00', 'passed', '{"guard":"check","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 3, 1, '2026-12-26 11:30:57.625953+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 4, 2, '2026-12-26 11:30:57.634208+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 5, 2, '2026-12-26 11:30:57.634208+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 6, 3, '2026-12-26 11:30:57.650029+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.637491+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 7, 3, '2026-12-26 11:30:57.650029+00', 'passed', '{"guard":"confirm","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 8, 3, '2026-12-26 11:30:57.650029+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 9, 4, '2026-12-26 11:30:57.656084+00', 'approval', '{"id":"ap-26c917e817bebdcd","status":"open","role":"bursar","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 10, 4, '2026-12-26 11:30:57.656084+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 11, 4, '2026-12-26 11:30:57.656084+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 12, 5, '2026-12-26 11:30:57.670339+00', 'decision', '{"approval":{"id":"ap-26c917e817bebdcd","run_id":"error","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.655009Z","expires_at":"2027-01-02T11:30:57.655009Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.660124Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 13, 5, '2026-12-26 11:30:57.670339+00', 'passed', '{"guard":"approve","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 14, 5, '2026-12-26 11:30:57.670339+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 15, 6, '2026-12-26 11:30:57.675139+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 16, 7, '2026-12-26 11:30:57.679436+00', 'operation', '{"id":"op-aec040b02f13fb42413b759861787d19","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"error\",\"amount\":\"171.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 17, 7, '2026-12-26 11:30:57.68636+00', 'operation', '{"id":"op-aec040b02f13fb42413b759861787d19","status":"never_sent","settled":true,"attempts":0}');
INSERT INTO public.phasegate_journal VALUES ('college/error', 18, 7, '2026-12-26 11:30:57.68636+00', 'stopped', '{"status":"error","phase":"pay","reply":"Something went wrong before I could finish. Nothing is lost, and this run can be resumed.","error":"ConnectionError: The bank is down. (in look_up, grants.py line 104)"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 1, 0, '2026-12-26 11:30:57.690766+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 2, 1, '2026-12-26 11:30:57.69802+00', 'passed', '{"guard":"check","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 3, 1, '2026-12-26 11:30:57.69802+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 4, 2, '2026-12-26 11:30:57.703319+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 5, 2, '2026-12-26 11:30:57.703319+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 6, 3, '2026-12-26 11:30:57.714808+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.705821+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 7, 3, '2026-12-26 11:30:57.714808+00', 'passed', '{"guard":"confirm","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 8, 3, '2026-12-26 11:30:57.714808+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 9, 4, '2026-12-26 11:30:57.721378+00', 'approval', '{"id":"ap-11645e7990d5da8b","status":"open","role":"bursar","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 10, 4, '2026-12-26 11:30:57.721378+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 11, 4, '2026-12-26 11:30:57.721378+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 12, 5, '2026-12-26 11:30:57.741453+00', 'decision', '{"approval":{"id":"ap-11645e7990d5da8b","run_id":"unrecorded","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.719859Z","expires_at":"2027-01-02T11:30:57.719859Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.727681Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 13, 5, '2026-12-26 11:30:57.741453+00', 'passed', '{"guard":"approve","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 14, 5, '2026-12-26 11:30:57.741453+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 15, 6, '2026-12-26 11:30:57.747225+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 16, 7, '2026-12-26 11:30:57.75173+00', 'operation', '{"id":"op-2c820d3fcc0ac68b051e966a9d84f472","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"unrecorded\",\"amount\":\"172.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 17, 7, '2026-12-26 11:30:57.756035+00', 'operation', '{"id":"op-2c820d3fcc0ac68b051e966a9d84f472","status":"unknown","settled":false,"attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 18, 7, '2026-12-26 11:30:57.76009+00', 'operation', '{"id":"op-2c820d3fcc0ac68b051e966a9d84f472","status":"done","settled":false,"reference":"bank-op-2c820d3fcc0ac68b051e966a9d84f472","attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/unrecorded', 19, 7, '2026-12-26 11:30:57.764961+00', 'stopped', '{"status":"error","phase":"pay","reply":"Something went wrong before I could finish. This was done: pay {\"kind\":\"transfer\",\"account\":\"unrecorded\",\"amount\":\"172.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}. Nothing is lost, and this run can be resumed.","error":"ConnectionError: The books are down. (in record, grants.py line 110)"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 1, 0, '2026-12-26 11:30:57.767546+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 2, 1, '2026-12-26 11:30:57.772486+00', 'passed', '{"guard":"check","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 3, 1, '2026-12-26 11:30:57.772486+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 4, 2, '2026-12-26 11:30:57.775381+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 5, 2, '2026-12-26 11:30:57.775381+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 6, 3, '2026-12-26 11:30:57.788131+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:57.779200+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 7, 3, '2026-12-26 11:30:57.788131+00', 'passed', '{"guard":"confirm","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 8, 3, '2026-12-26 11:30:57.788131+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 9, 4, '2026-12-26 11:30:57.793482+00', 'approval', '{"id":"ap-3b59da7db4398f26","status":"open","role":"bursar","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 10, 4, '2026-12-26 11:30:57.793482+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 11, 4, '2026-12-26 11:30:57.793482+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 12, 5, '2026-12-26 11:30:57.811464+00', 'decision', '{"approval":{"id":"ap-3b59da7db4398f26","run_id":"outcome_unknown","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:30:57.792081Z","expires_at":"2027-01-02T11:30:57.792081Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.798491Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 13, 5, '2026-12-26 11:30:57.811464+00', 'passed', '{"guard":"approve","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 14, 5, '2026-12-26 11:30:57.811464+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 15, 6, '2026-12-26 11:30:57.81552+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 16, 7, '2026-12-26 11:30:57.8193+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"outcome_unknown\",\"amount\":\"173.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 17, 7, '2026-12-26 11:30:57.824949+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 18, 7, '2026-12-26 11:30:58.082409+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"ConnectionError: The bank did not answer.","attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 19, 7, '2026-12-26 11:30:58.082409+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"The lookup failed. ConnectionError: The bank is down.","attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 20, 7, '2026-12-26 11:30:58.082409+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"The lookup failed. ConnectionError: The bank is down.","attempts":2}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 21, 7, '2026-12-26 11:30:59.09484+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"ConnectionError: The bank is down.","attempts":2}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 22, 7, '2026-12-26 11:30:59.09484+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"The lookup failed. ConnectionError: The bank is down.","attempts":2}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 23, 7, '2026-12-26 11:30:59.09484+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"The lookup failed. ConnectionError: The bank is down.","attempts":3}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 24, 7, '2026-12-26 11:30:59.102272+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"ConnectionError: The bank is down.","attempts":3}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 25, 7, '2026-12-26 11:30:59.102272+00', 'operation', '{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","status":"unknown","settled":false,"reason":"The lookup failed. ConnectionError: The bank is down.","attempts":3}');
INSERT INTO public.phasegate_journal VALUES ('college/outcome_unknown', 26, 7, '2026-12-26 11:30:59.102272+00', 'stopped', '{"status":"outcome_unknown","phase":"pay","reply":"I can''t tell yet whether this went through: pay {\"kind\":\"transfer\",\"account\":\"outcome_unknown\",\"amount\":\"173.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}. It won''t be done twice.","error":"The lookup failed. ConnectionError: The bank is down."}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 1, 0, '2026-12-26 11:30:59.106159+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 2, 1, '2026-12-26 11:30:59.111128+00', 'passed', '{"guard":"check","field":"grant","digest":"93aae737068596969b631a36bf267111","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 3, 1, '2026-12-26 11:30:59.111128+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 4, 2, '2026-12-26 11:30:59.114438+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 5, 2, '2026-12-26 11:30:59.114438+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 6, 3, '2026-12-26 11:30:59.128046+00', 'message', '{"text":"yes","at":"2026-12-26T11:30:59.116955+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 7, 3, '2026-12-26 11:30:59.128046+00', 'passed', '{"guard":"confirm","field":"grant","digest":"93aae737068596969b631a36bf267111","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 8, 3, '2026-12-26 11:30:59.128046+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 9, 4, '2026-12-26 11:30:59.131441+00', 'passed', '{"guard":"approve","field":"grant","digest":"93aae737068596969b631a36bf267111","needed":false}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 10, 4, '2026-12-26 11:30:59.131441+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 11, 5, '2026-12-26 11:30:59.133857+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/key', 12, 6, '2026-12-26 11:31:02.219356+00', 'stopped', '{"status":"waiting","phase":"pay","reply":"Another request for the same thing is being handled. This one will follow it."}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 1, 0, '2026-12-26 11:31:02.221558+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 2, 1, '2026-12-26 11:31:02.225404+00', 'passed', '{"guard":"check","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 3, 1, '2026-12-26 11:31:02.225404+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 4, 2, '2026-12-26 11:31:02.227542+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 5, 2, '2026-12-26 11:31:02.227542+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 6, 3, '2026-12-26 11:31:02.364286+00', 'message', '{"text":"yes","at":"2026-12-26T11:31:02.336105+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 7, 3, '2026-12-26 11:31:02.364286+00', 'passed', '{"guard":"confirm","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 8, 3, '2026-12-26 11:31:02.364286+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 9, 4, '2026-12-26 11:31:02.401554+00', 'approval', '{"id":"ap-bf8f5ec55ff021fd","status":"open","role":"bursar","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 10, 4, '2026-12-26 11:31:02.401554+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 11, 4, '2026-12-26 11:31:02.401554+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 12, 5, '2026-12-26 11:31:02.423544+00', 'decision', '{"approval":{"id":"ap-bf8f5ec55ff021fd","run_id":"killed_before_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:31:02.402186Z","expires_at":"2027-01-02T11:31:02.402186Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.411313Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 13, 5, '2026-12-26 11:31:02.423544+00', 'passed', '{"guard":"approve","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 14, 5, '2026-12-26 11:31:02.423544+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 15, 6, '2026-12-26 11:31:02.427161+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 16, 7, '2026-12-26 11:31:02.433185+00', 'operation', '{"id":"op-ea85ec251ab2f215e542acb3dc99b4d8","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"killed_before_the_bank_paid\",\"amount\":\"190\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_before_the_bank_paid', 17, 7, '2026-12-26 11:31:02.43839+00', 'operation', '{"id":"op-ea85ec251ab2f215e542acb3dc99b4d8","status":"unknown","settled":false,"attempts":1}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 1, 0, '2026-12-26 11:31:02.456037+00', 'started', '{"by":"student","version":1,"phase":"check","state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 2, 1, '2026-12-26 11:31:02.463332+00', 'passed', '{"guard":"check","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 3, 1, '2026-12-26 11:31:02.463332+00', 'moved', '{"from":"check","to":"confirm","edge":"passes"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 4, 2, '2026-12-26 11:31:02.46722+00', 'reply', '{"text":"Apply for it?"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 5, 2, '2026-12-26 11:31:02.46722+00', 'stopped', '{"status":"needs_input","phase":"confirm"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 6, 3, '2026-12-26 11:31:02.63029+00', 'message', '{"text":"yes","at":"2026-12-26T11:31:02.603013+00:00"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 7, 3, '2026-12-26 11:31:02.63029+00', 'passed', '{"guard":"confirm","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 8, 3, '2026-12-26 11:31:02.63029+00', 'moved', '{"from":"confirm","to":"approve","edge":"yes"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 9, 4, '2026-12-26 11:31:02.662798+00', 'approval', '{"id":"ap-32d82ede8fc22a30","status":"open","role":"bursar","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 10, 4, '2026-12-26 11:31:02.662798+00', 'reply', '{"text":"This is waiting for approval."}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 11, 4, '2026-12-26 11:31:02.662798+00', 'stopped', '{"status":"needs_approval","phase":"approve"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 12, 5, '2026-12-26 11:31:02.681257+00', 'decision', '{"approval":{"id":"ap-32d82ede8fc22a30","run_id":"killed_after_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"amendable":false,"requested_by":"student","requested_at":"2026-12-26T11:31:02.664375Z","expires_at":"2027-01-02T11:31:02.664375Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.670820Z","reason":null,"amendment":null}}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 13, 5, '2026-12-26 11:31:02.681257+00', 'passed', '{"guard":"approve","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453","needed":true}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 14, 5, '2026-12-26 11:31:02.681257+00', 'moved', '{"from":"approve","to":"schedule","edge":"approved"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 15, 6, '2026-12-26 11:31:02.684529+00', 'moved', '{"from":"schedule","to":"pay"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 16, 7, '2026-12-26 11:31:02.688707+00', 'operation', '{"id":"op-2aa9b823eb8bc0608fea6a52afe8b655","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"killed_after_the_bank_paid\",\"amount\":\"191\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"claimed"}');
INSERT INTO public.phasegate_journal VALUES ('college/killed_after_the_bank_paid', 17, 7, '2026-12-26 11:31:02.692738+00', 'operation', '{"id":"op-2aa9b823eb8bc0608fea6a52afe8b655","status":"unknown","settled":false,"attempts":1}');
INSERT INTO public.phasegate_operations VALUES ('op-d7586f5be4d241d99a5b276b68f7e587', 'college/pending', 'pending', 'bank-op-d7586f5be4d241d99a5b276b68f7e587', 'f44add00623e24a25ec9fe6f7692241e');
INSERT INTO public.phasegate_operations VALUES ('op-aec040b02f13fb42413b759861787d19', 'college/error', 'never_sent', NULL, NULL);
INSERT INTO public.phasegate_operations VALUES ('op-2c820d3fcc0ac68b051e966a9d84f472', 'college/unrecorded', 'done', 'bank-op-2c820d3fcc0ac68b051e966a9d84f472', '6140aa366393636fe92356e34f1ea398');
INSERT INTO public.phasegate_operations VALUES ('op-66e0fd94e874d91994b2ba5d8d16c18b', 'college/outcome_unknown', 'unknown', NULL, 'f8261a824d72faaebf432ee522a9cf63');
INSERT INTO public.phasegate_operations VALUES ('op-ea85ec251ab2f215e542acb3dc99b4d8', 'college/killed_before_the_bank_paid', 'unknown', NULL, '5ed53bae9ea2ff7f2e8b44af47255089');
INSERT INTO public.phasegate_operations VALUES ('op-2aa9b823eb8bc0608fea6a52afe8b655', 'college/killed_after_the_bank_paid', 'unknown', NULL, 'df492d234fe8ae587989db7994e4207e');
INSERT INTO public.phasegate_queue_version VALUES ('03.04.00_50_post_add_retry_failed_job_procedure');
INSERT INTO public.phasegate_runs VALUES ('college/needs_input', 'needs_input', 'college', 'student', 'grants', 1, 'needs_input', 'confirm', NULL, 1, 0, 5, 0, NULL, '2026-12-26 11:30:57.409718+00', '2026-12-26 11:30:57.424138+00', '{"format":1,"shape":"39a4201c30bc","seed":"4befbd6d8a6006e1987dfc16e0114d9b","step":2,"status":"needs_input","visit":{"phase":"confirm","kind":"confirm","since":1,"asked":4},"spent":{"steps":2,"seconds":0.011},"said":["Apply for it?"],"entered":{"check":0,"confirm":1},"passes":[{"guard":"check","field":"grant","digest":"59ab5809083fc4d562599f889e1f352f"}],"state":{"grant":{"kind":"transfer","account":"needs_input","amount":"10.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/signal', 'signal', 'college', 'student', 'grants', 1, 'waiting', 'transcript', NULL, 1, 0, 3, 0, NULL, '2026-12-26 11:30:57.42586+00', '2026-12-26 11:30:57.430871+00', '{"format":1,"shape":"39a4201c30bc","seed":"b061c919e42ea3800945ec4e0a3e62e0","step":2,"status":"waiting","visit":{"phase":"transcript","kind":"wait","since":1,"asked":2},"spent":{"steps":2,"seconds":0.004},"entered":{"check":0,"transcript":1},"state":{"grant":{"kind":"cheque","account":"signal","amount":"120"},"transcript":null},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/needs_approval', 'needs_approval', 'college', 'student', 'grants', 1, 'needs_approval', 'approve', NULL, 2, 0, 11, 1, '2027-01-02 11:30:57.456821+00', '2026-12-26 11:30:57.432686+00', '2026-12-26 11:30:57.457431+00', '{"format":1,"shape":"39a4201c30bc","seed":"e98e0c5a45bcc4f29db4baa67cb2513a","step":4,"status":"needs_approval","visit":{"phase":"approve","kind":"approval","since":3,"asked":10},"spent":{"steps":2,"seconds":0.005},"first_input":2,"heard":1,"said":["This is waiting for approval."],"entered":{"check":0,"confirm":1,"approve":3},"passes":[{"guard":"check","field":"grant","digest":"c2edacc737feead87c8511313a584f75"},{"guard":"confirm","field":"grant","digest":"c2edacc737feead87c8511313a584f75","heard":1}],"requests":[{"approval":{"id":"ap-5d37ac735aa5293e","run_id":"needs_approval","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.456821Z","expires_at":"2027-01-02T11:30:57.456821Z"},"field":"grant","digest":"c2edacc737feead87c8511313a584f75"}],"state":{"grant":{"kind":"transfer","account":"needs_approval","amount":"130.00","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/decided', 'decided', 'college', 'student', 'grants', 1, 'running', 'approve', NULL, 2, 0, 11, 2, '2026-12-26 11:30:57.484057+00', '2026-12-26 11:30:57.46087+00', '2026-12-26 11:30:57.479975+00', '{"format":1,"shape":"39a4201c30bc","seed":"d58d1556b9e98bff6f81d7cf91afd89c","step":4,"status":"needs_approval","visit":{"phase":"approve","kind":"approval","since":3,"asked":10},"spent":{"steps":2,"seconds":0.004},"first_input":2,"heard":1,"said":["This is waiting for approval."],"entered":{"check":0,"confirm":1,"approve":3},"passes":[{"guard":"check","field":"grant","digest":"a10bb68ddc04b1f2ca4d43249db73207"},{"guard":"confirm","field":"grant","digest":"a10bb68ddc04b1f2ca4d43249db73207","heard":1}],"requests":[{"approval":{"id":"ap-35a4c041050781dc","run_id":"decided","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"cheque","account":"decided","amount":"140"},"requested_by":"student","requested_at":"2026-12-26T11:30:57.479449Z","expires_at":"2027-01-02T11:30:57.479449Z"},"field":"grant","digest":"a10bb68ddc04b1f2ca4d43249db73207"}],"state":{"grant":{"kind":"cheque","account":"decided","amount":"140"},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/timer', 'timer', 'college', 'student', 'grants', 1, 'waiting', 'cool_off', NULL, 3, 0, 16, 2, '2026-12-26 14:30:57.534458+00', '2026-12-26 11:30:57.494793+00', '2026-12-26 11:30:57.534799+00', '{"format":1,"shape":"39a4201c30bc","seed":"3c6d1f8d2e26f3dd605147856c5fc115","step":7,"status":"waiting","visit":{"phase":"cool_off","kind":"wait","since":6,"asked":15,"until":"2026-12-26T14:30:57.534458Z"},"spent":{"steps":3,"seconds":0.009},"first_input":3,"heard":1,"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"cool_off":6},"passes":[{"guard":"check","field":"grant","digest":"46ab89db7432b2e9e14688b357743148"},{"guard":"confirm","field":"grant","digest":"46ab89db7432b2e9e14688b357743148","heard":1},{"guard":"approve","field":"grant","digest":"46ab89db7432b2e9e14688b357743148","heard":1}],"requests":[{"approval":{"id":"ap-4c9cc2afd26f780a","run_id":"timer","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.514465Z","expires_at":"2027-01-02T11:30:57.514465Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.519297Z"},"field":"grant","digest":"46ab89db7432b2e9e14688b357743148"}],"state":{"grant":{"kind":"transfer","account":"timer","amount":"1500.10","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/limit_reached', 'limit_reached', 'college', 'student', 'grants', 1, 'limit_reached', 'check', NULL, 1, 0, 12, 0, NULL, '2026-12-26 11:30:57.53637+00', '2026-12-26 11:30:57.559235+00', '{"format":1,"shape":"39a4201c30bc","seed":"8810819da9837831e69afdbd9ac142a3","step":11,"status":"limit_reached","visit":{"phase":"check","kind":"code","since":10},"spent":{"steps":11,"seconds":0.022},"stop":{"reply":"I reached a turn''s limit of steps, 10, before finishing.","limit":"steps"},"entered":{"check":10},"state":{"grant":{"kind":"transfer","account":"limit_reached","amount":"16","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/pending', 'pending', 'college', 'student', 'grants', 1, 'waiting', 'pay', NULL, 3, 0, 19, 2, '2026-12-26 11:30:59.614657+00', '2026-12-26 11:30:57.560634+00', '2026-12-26 11:30:57.615572+00', '{"format":1,"shape":"39a4201c30bc","seed":"cf9b6f3f2ca8515275398eb4395288f1","step":7,"status":"waiting","visit":{"phase":"pay","kind":"effect","since":6,"retries":1},"spent":{"steps":3,"seconds":0.025},"first_input":3,"heard":1,"stop":{"reply":"This has been accepted, and is not finished yet: pay {\"kind\":\"transfer\",\"account\":\"pending\",\"amount\":\"170.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}."},"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"last_sent":7,"passes":[{"guard":"check","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f"},{"guard":"confirm","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f","heard":1},{"guard":"approve","field":"grant","digest":"05b1004452ab833aaf5672d48facf83f","heard":1}],"requests":[{"approval":{"id":"ap-262700b8b37a2a9e","run_id":"pending","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.580318Z","expires_at":"2027-01-02T11:30:57.580318Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.584269Z"},"field":"grant","digest":"05b1004452ab833aaf5672d48facf83f"}],"operations":[{"id":"op-d7586f5be4d241d99a5b276b68f7e587","phase":"pay","payload":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"pending\",\"amount\":\"170.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"pending","reference":"bank-op-d7586f5be4d241d99a5b276b68f7e587","attempts":1,"first_sent_at":"2026-12-26T11:30:57.607179Z","deadline":"2026-12-26T11:31:27.607179Z"}],"state":{"grant":{"kind":"transfer","account":"pending","amount":"170.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/error', 'error', 'college', 'student', 'grants', 1, 'error', 'pay', NULL, 3, 0, 18, 2, '2026-12-26 11:31:02.684973+00', '2026-12-26 11:30:57.619583+00', '2026-12-26 11:30:57.68636+00', '{"format":1,"shape":"39a4201c30bc","seed":"36e724c8c0b7a0d450bd3629a5d627be","step":7,"status":"error","visit":{"phase":"pay","kind":"effect","since":6,"retries":1},"spent":{"steps":3,"seconds":0.018},"first_input":3,"heard":1,"stop":{"reply":"Something went wrong before I could finish. Nothing is lost, and this run can be resumed.","error":"ConnectionError: The bank is down. (in look_up, grants.py line 104)"},"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"passes":[{"guard":"check","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8"},{"guard":"confirm","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8","heard":1},{"guard":"approve","field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8","heard":1}],"requests":[{"approval":{"id":"ap-26c917e817bebdcd","run_id":"error","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.655009Z","expires_at":"2027-01-02T11:30:57.655009Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.660124Z"},"field":"grant","digest":"cb40d2202b5a144f41d86b369b6d56a8"}],"operations":[{"id":"op-aec040b02f13fb42413b759861787d19","phase":"pay","payload":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"error\",\"amount\":\"171.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"never_sent","settled":true}],"state":{"grant":{"kind":"transfer","account":"error","amount":"171.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/unrecorded', 'unrecorded', 'college', 'student', 'grants', 1, 'error', 'pay', NULL, 3, 0, 19, 2, '2026-12-26 11:31:02.764252+00', '2026-12-26 11:30:57.690766+00', '2026-12-26 11:30:57.764961+00', '{"format":1,"shape":"39a4201c30bc","seed":"286d43b09737ec565a8493d21a76704b","step":7,"status":"error","visit":{"phase":"pay","kind":"effect","since":6,"retries":1},"spent":{"steps":3,"seconds":0.028},"first_input":3,"heard":1,"stop":{"reply":"Something went wrong before I could finish. This was done: pay {\"kind\":\"transfer\",\"account\":\"unrecorded\",\"amount\":\"172.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}. Nothing is lost, and this run can be resumed.","error":"ConnectionError: The books are down. (in record, grants.py line 110)"},"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"last_sent":7,"passes":[{"guard":"check","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8"},{"guard":"confirm","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8","heard":1},{"guard":"approve","field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8","heard":1}],"requests":[{"approval":{"id":"ap-11645e7990d5da8b","run_id":"unrecorded","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.719859Z","expires_at":"2027-01-02T11:30:57.719859Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.727681Z"},"field":"grant","digest":"38cfa811fe26ca2268c89f210de52cf8"}],"operations":[{"id":"op-2c820d3fcc0ac68b051e966a9d84f472","phase":"pay","payload":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"unrecorded\",\"amount\":\"172.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"done","reference":"bank-op-2c820d3fcc0ac68b051e966a9d84f472","attempts":1,"first_sent_at":"2026-12-26T11:30:57.755740Z","deadline":"2026-12-26T11:31:27.755740Z"}],"state":{"grant":{"kind":"transfer","account":"unrecorded","amount":"172.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/outcome_unknown', 'outcome_unknown', 'college', 'student', 'grants', 1, 'outcome_unknown', 'pay', NULL, 3, 0, 26, 2, '2026-12-26 11:31:04.102485+00', '2026-12-26 11:30:57.767546+00', '2026-12-26 11:30:59.102272+00', '{"format":1,"shape":"39a4201c30bc","seed":"a37b6c9d18930497d1f7af7c7271a3c0","step":7,"status":"outcome_unknown","visit":{"phase":"pay","kind":"effect","since":6,"retries":1},"spent":{"steps":3,"seconds":1.295},"first_input":3,"heard":1,"stop":{"reply":"I can''t tell yet whether this went through: pay {\"kind\":\"transfer\",\"account\":\"outcome_unknown\",\"amount\":\"173.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}. It won''t be done twice.","error":"The lookup failed. ConnectionError: The bank is down."},"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"last_sent":7,"passes":[{"guard":"check","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11"},{"guard":"confirm","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11","heard":1},{"guard":"approve","field":"grant","digest":"8b9376e149874be34d30f1ebde642f11","heard":1}],"requests":[{"approval":{"id":"ap-3b59da7db4398f26","run_id":"outcome_unknown","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:30:57.792081Z","expires_at":"2027-01-02T11:30:57.792081Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:30:57.798491Z"},"field":"grant","digest":"8b9376e149874be34d30f1ebde642f11"}],"operations":[{"id":"op-66e0fd94e874d91994b2ba5d8d16c18b","phase":"pay","payload":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"outcome_unknown\",\"amount\":\"173.50\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"unknown","reason":"The lookup failed. ConnectionError: The bank is down.","attempts":3,"first_sent_at":"2026-12-26T11:30:57.824168Z","deadline":"2026-12-26T11:31:29.093902Z"}],"state":{"grant":{"kind":"transfer","account":"outcome_unknown","amount":"173.50","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/key', 'key', 'college', 'student', 'grants', 1, 'waiting', 'pay', NULL, 2, 0, 12, 1, '2026-12-26 11:31:03.218533+00', '2026-12-26 11:30:59.106159+00', '2026-12-26 11:31:02.219356+00', '{"format":1,"shape":"39a4201c30bc","seed":"172b6965ce172fc5c2ee55348e6c867b","step":6,"status":"waiting","visit":{"phase":"pay","kind":"effect","since":5,"retries":1},"spent":{"steps":4,"seconds":3.091},"first_input":2,"heard":1,"stop":{"reply":"Another request for the same thing is being handled. This one will follow it."},"entered":{"check":0,"confirm":1,"approve":3,"schedule":4,"pay":5},"passes":[{"guard":"check","field":"grant","digest":"93aae737068596969b631a36bf267111"},{"guard":"confirm","field":"grant","digest":"93aae737068596969b631a36bf267111","heard":1},{"guard":"approve","field":"grant","digest":"93aae737068596969b631a36bf267111","skipped":true,"heard":1}],"state":{"grant":{"kind":"transfer","account":"pending","amount":"18","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/killed_before_the_bank_paid', 'killed_before_the_bank_paid', 'college', 'student', 'grants', 1, 'running', 'pay', 'vm:24688', 3, 0, 17, 2, '2026-12-26 11:31:17.43839+00', '2026-12-26 11:31:02.221558+00', '2026-12-26 11:31:02.43839+00', '{"format":1,"shape":"39a4201c30bc","seed":"364ee29feebd953904bbda977b2a0e4c","step":6,"visit":{"phase":"pay","kind":"effect","since":6},"spent":{"steps":2,"seconds":0.019},"first_input":3,"heard":1,"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"last_sent":7,"passes":[{"guard":"check","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d"},{"guard":"confirm","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d","heard":1},{"guard":"approve","field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d","heard":1}],"requests":[{"approval":{"id":"ap-bf8f5ec55ff021fd","run_id":"killed_before_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:31:02.402186Z","expires_at":"2027-01-02T11:31:02.402186Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.411313Z"},"field":"grant","digest":"d29d193764ace8ce539d5e885b9eeb1d"}],"operations":[{"id":"op-ea85ec251ab2f215e542acb3dc99b4d8","phase":"pay","payload":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"killed_before_the_bank_paid\",\"amount\":\"190\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"unknown","attempts":1,"first_sent_at":"2026-12-26T11:31:02.438060Z","deadline":"2026-12-26T11:31:32.438060Z"}],"state":{"grant":{"kind":"transfer","account":"killed_before_the_bank_paid","amount":"190","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_runs VALUES ('college/killed_after_the_bank_paid', 'killed_after_the_bank_paid', 'college', 'student', 'grants', 1, 'running', 'pay', 'vm:24691', 3, 0, 17, 2, '2026-12-26 11:31:17.692738+00', '2026-12-26 11:31:02.456037+00', '2026-12-26 11:31:02.692738+00', '{"format":1,"shape":"39a4201c30bc","seed":"ef024a8f735546dc5568649b1b458a38","step":6,"visit":{"phase":"pay","kind":"effect","since":6},"spent":{"steps":2,"seconds":0.015},"first_input":3,"heard":1,"entered":{"check":0,"confirm":1,"approve":3,"schedule":5,"pay":6},"last_sent":7,"passes":[{"guard":"check","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453"},{"guard":"confirm","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453","heard":1},{"guard":"approve","field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453","heard":1}],"requests":[{"approval":{"id":"ap-32d82ede8fc22a30","run_id":"killed_after_the_bank_paid","workflow":"grants","phase":"approve","role":"bursar","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"requested_by":"student","requested_at":"2026-12-26T11:31:02.664375Z","expires_at":"2027-01-02T11:31:02.664375Z","status":"approved","decided_by":"bursar","decided_at":"2026-12-26T11:31:02.670820Z"},"field":"grant","digest":"28f52d5322bbd472cbe26cc9f8e2a453"}],"operations":[{"id":"op-2aa9b823eb8bc0608fea6a52afe8b655","phase":"pay","payload":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"description":"pay {\"kind\":\"transfer\",\"account\":\"killed_after_the_bank_paid\",\"amount\":\"191\",\"currency\":\"EUR\",\"due\":\"2027-01-01\",\"purposes\":[\"rent\",\"caf\\u00e9\",\"books\"]}","status":"unknown","attempts":1,"first_sent_at":"2026-12-26T11:31:02.692398Z","deadline":"2026-12-26T11:31:32.692398Z"}],"state":{"grant":{"kind":"transfer","account":"killed_after_the_bank_paid","amount":"191","currency":"EUR","due":"2027-01-01","purposes":["rent","caf\u00e9","books"]},"transcript":"grades.pdf"},"output":null}');
INSERT INTO public.phasegate_version VALUES ('0001');
INSERT INTO public.procrastinate_events VALUES (1, 1, 'scheduled', '2026-12-26 11:30:57.483204+00');
INSERT INTO public.procrastinate_events VALUES (2, 1, 'deferred', '2026-12-26 11:30:57.483204+00');
INSERT INTO public.procrastinate_jobs VALUES (1, '1.grants', 'phasegate.wake', 0, NULL, NULL, '{"run_id": "decided", "tenant": "college"}', 'todo', '2026-12-26 11:30:57.483204+00', 0, false, NULL);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 2, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 1, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, false);
ALTER TABLE ONLY public.phasegate_approvals
    ADD CONSTRAINT phasegate_approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.phasegate_checkpoint_writes
    ADD CONSTRAINT phasegate_checkpoint_writes_pkey PRIMARY KEY (thread, namespace, checkpoint, task, "position");
ALTER TABLE ONLY public.phasegate_checkpoints
    ADD CONSTRAINT phasegate_checkpoints_pkey PRIMARY KEY (thread, namespace, id);
ALTER TABLE ONLY public.phasegate_inputs
    ADD CONSTRAINT phasegate_inputs_pkey PRIMARY KEY (thread, number);
ALTER TABLE ONLY public.phasegate_inputs
    ADD CONSTRAINT phasegate_inputs_request UNIQUE (thread, request_id);
ALTER TABLE ONLY public.phasegate_journal
    ADD CONSTRAINT phasegate_journal_pkey PRIMARY KEY (thread, seq);
ALTER TABLE ONLY public.phasegate_notices
    ADD CONSTRAINT phasegate_notices_pkey PRIMARY KEY (thread, seq);
ALTER TABLE ONLY public.phasegate_operations
    ADD CONSTRAINT phasegate_operations_key UNIQUE (held_key);
ALTER TABLE ONLY public.phasegate_operations
    ADD CONSTRAINT phasegate_operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.phasegate_runs
    ADD CONSTRAINT phasegate_runs_pkey PRIMARY KEY (thread);
ALTER TABLE ONLY public.phasegate_version
    ADD CONSTRAINT phasegate_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX phasegate_approvals_open ON public.phasegate_approvals USING btree (role, requested_at) WHERE (status = 'open'::text);
CREATE INDEX phasegate_approvals_thread ON public.phasegate_approvals USING btree (thread);
CREATE INDEX phasegate_operations_thread ON public.phasegate_operations USING btree (thread);
CREATE INDEX phasegate_runs_caller ON public.phasegate_runs USING btree (caller_id, created_at);
CREATE INDEX phasegate_runs_created ON public.phasegate_runs USING btree (created_at);
CREATE INDEX phasegate_runs_due ON public.phasegate_runs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX phasegate_runs_status ON public.phasegate_runs USING btree (status, created_at);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
