export type LogSeverity = 'INFO' | 'WARNING' | 'ERROR';

/** `event` is a constant, so that entries group and metrics can count them. What varies goes in `fields`. */
export type Log = (severity: LogSeverity, event: string, message: string, fields?: Record<string, unknown>) => void;

/** One JSON object a line, as Cloud Logging reads it. */
export const structuredLog: Log = (severity, event, message, fields) => {
  process.stdout.write(`${JSON.stringify({ severity, event, message, ...fields })}\n`);
};
