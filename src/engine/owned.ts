type Made<Owner, State> = new (owner: Owner) => State;

/** State that plugins attach to a launch or a block: one instance of each class, made when it is first wanted. */
export class Owned<Owner> {
  private states: Map<Made<Owner, unknown>, unknown> | undefined;
  private lastClass: Made<Owner, unknown> | undefined;
  private lastState: unknown;

  constructor(private readonly owner: Owner) {}

  get<State>(Class: Made<Owner, State>): State {
    if (Class === this.lastClass) return this.lastState as State;
    this.states ??= new Map();
    let state = this.states.get(Class) as State | undefined;
    if (state === undefined) {
      state = new Class(this.owner);
      this.states.set(Class, state);
    }
    this.lastClass = Class;
    this.lastState = state;
    return state;
  }

  existing<State>(Class: Made<Owner, State>): State | undefined {
    return this.states?.get(Class) as State | undefined;
  }

  clear(): void {
    this.states = undefined;
    this.lastClass = undefined;
  }
}
