/** The example of `roost demo`: a plan whose tasks are real work, and a worker that needs nothing but awk. */

export const DEMO_PLAN = `# How many primes are below 1,200,000?

- [ ] Check the total against the known 92938
  - [ ] Add up the two halves
    - [ ] Add up the lower half
      - [ ] Count the primes from 0 to 150000
      - [ ] Count the primes from 150000 to 300000
      - [ ] Count the primes from 300000 to 450000
      - [ ] Count the primes from 450000 to 600000
    - [ ] Add up the upper half
      - [ ] Count the primes from 600000 to 750000
      - [ ] Count the primes from 750000 to 900000
      - [ ] Count the primes from 900000 to 1050000
      - [ ] Count the primes from 1050000 to 1200000
`;

/** Reads a task's brief on stdin, where the title is the first line and prerequisites' results are quoted. */
export const DEMO_WORKER = `
NR == 1 { verb = $4; from = $(NF - 2); last = $NF }
/^> [0-9]+$/ { sum += $2 }
END {
  if (verb == "Count") {
    for (n = from < 2 ? 2 : from; n < last; n++) {
      for (d = 2; d * d <= n && n % d; d += d > 2 ? 2 : 1);
      sum += d * d > n
    }
  }
  if (verb != "Check") print sum
  else if (sum == last) print "There are " sum " primes, as expected"
  else { print "The workers counted " sum > "/dev/stderr"; exit 1 }
}
`;
