// SPDX-License-Identifier: GPL-2.0

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A pool of threads sums squares, in a loop that is hot enough to be compiled. */
public class Pool implements Callable<Long> {
    @Override
    public Long call() throws InterruptedException {
        List<Long> squares = new ArrayList<>();
        for (long number = 1; number <= 5000; number++)
            squares.add(number * number);
        Thread.sleep(5);
        long sum = 0;
        for (long square : squares)
            sum += square;
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        List<Future<Long>> parts = new ArrayList<>();
        for (int i = 0; i < 6; i++)
            parts.add(pool.submit(new Pool()));
        System.gc();
        long sum = 0;
        for (Future<Long> part : parts)
            sum += part.get();
        pool.shutdown();
        System.out.println(sum);
    }
}
