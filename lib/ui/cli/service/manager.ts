/** What a service runs. */
export interface Service {
  /** `roost` for the default home. Each other home has a name of its own. */
  name: string;
  command: string[];
  env: Record<string, string>;
}

/** A system's service manager, as far as one service goes. Each list holds command lines. */
export interface Manager {
  file: string;
  text: string;
  /** Fails where the manager does not run for this user. */
  probe: string[];
  /** Has the manager read the file, and start the service at each login. */
  load: string[][];
  /** Starts the service, and does nothing if it runs. Only the last line must succeed. */
  start: string[][];
  /** Stops the service, which then starts at no login. */
  unload: string[];
  /** Has the manager forget the service, once the file is gone. */
  forget: string[][];
  advice: string;
}
