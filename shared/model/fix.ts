/** How to end a finding. The auditor runs none of it. */
export interface Fix {
  /** The command that sets the wanted value, quoted for a POSIX shell. */
  gcloud?: string;
  /** The Terraform code that ends the finding. For drift that breaks no rule, it is the same as `keep`. */
  terraform?: string;
  /** For a change made by hand, the Terraform code that keeps the live value. */
  keep?: string;
  /** What setting the wanted value does to the nodes, where it does not change them in place. */
  disruption?: 'replaces nodes' | 'needs a new pool';
  /** What else to know before running the command. */
  note?: string;
  /** With a plan's code, where a user of the module would make the change. */
  code?: CodePlace;
}

export interface CodePlace {
  /** From the top of the repository. */
  file: string;
  line: number;
  /** The variable, argument or local, such as `node_pools[0].machine_type`. */
  input: string;
  /** It is not set yet, and `line` starts the block or object that it goes in. */
  unset?: true;
  /** Whom else an edit there would reach. */
  reaches?: string[];
  /** The text to replace, which starts in this column, counted from 1. */
  patch?: { column: number; old: string; new: string };
}
