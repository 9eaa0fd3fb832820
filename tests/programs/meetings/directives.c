// SPDX-License-Identifier: GPL-2.0
/*
 * Correct OpenMP, in which the compiler makes atomic accesses that the statements do not show.
 *
 * BUILD: -O2 -fopenmp
 */
int main(void)
{
	double most = 0, weight = 0;
	int flag = 0;

#pragma omp parallel num_threads(2)
	{
		int seen;

#pragma omp for reduction(max : most)
		for (int i = 0; i < 8; i++) {
			double half = i / 2.0;

			most = half > most ? half : most;
		}
#pragma omp atomic write
		flag = 1;
#pragma omp atomic read
		seen = flag;
#pragma omp atomic
		weight += seen;
	}
	return most != 3.5 || weight != 2;
}
