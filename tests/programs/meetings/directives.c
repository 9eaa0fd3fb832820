// SPDX-License-Identifier: GPL-2.0
/*
 * Correct OpenMP, in which the compiler makes atomic accesses that the statements do not show.
 *
 * BUILD: -O2 -fopenmp
 */
int main(void)
{
	double sum = 0, weight = 0;
	int flag = 0;

#pragma omp parallel num_threads(2)
	{
		int seen;

#pragma omp for reduction(+ : sum)
		for (int i = 0; i < 8; i++) {
			double half = i / 2.0;

			sum += half;
		}
#pragma omp atomic write
		flag = 1;
#pragma omp atomic read
		seen = flag;
#pragma omp atomic
		weight += seen;
	}
	return sum != 14 || weight != 2;
}
