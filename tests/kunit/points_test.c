// SPDX-License-Identifier: GPL-2.0

#include <kunit/test.h>

#include "core/points.c"

KUNIT_DEFINE_ACTION_WRAPPER(free_memory, kvfree, const void *);

static struct ibudget_points *create(struct kunit *test, const struct ibudget_point *list,
				     u32 count)
{
	struct ibudget_points *points = ibudget_points_create(list, count);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, points);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_memory, points), 0);
	return points;
}

static bool visit(struct ibudget_points *points, unsigned long pc, bool moved)
{
	return ibudget_points_visit(points, pc, moved, true);
}

static void point_is_reached_at_its_last_hit(struct kunit *test)
{
	static const struct ibudget_point list[] = { { 0x2000, 3 }, { 0x1000, 3 } };
	struct ibudget_points *points = create(test, list, 2);
	int hit;

	for (hit = 0; hit < 3; hit++) {
		KUNIT_EXPECT_NULL(test, points->reached);
		KUNIT_EXPECT_TRUE(test, visit(points, 0x1000, true));
	}
	KUNIT_ASSERT_NOT_NULL(test, points->reached);
	KUNIT_EXPECT_EQ(test, points->reached->index, 1);
}

static void second_look_is_no_arrival(struct kunit *test)
{
	struct ibudget_points *points = create(test, &(struct ibudget_point){ 0x1000, 2 }, 1);

	visit(points, 0x1000, true);
	KUNIT_EXPECT_TRUE(test, visit(points, 0x1000, false));
	KUNIT_EXPECT_NULL(test, points->reached);
	/* Entering a handler changes the pc with no instruction. */
	visit(points, 0x3000, false);
	visit(points, 0x1000, false);
	KUNIT_EXPECT_NOT_NULL(test, points->reached);
}

static void arrival_cut_short_by_a_handler_is_taken_back(struct kunit *test)
{
	struct ibudget_points *points = create(test, &(struct ibudget_point){ 0x1000, 2 }, 1);

	visit(points, 0x1000, true);
	ibudget_points_interrupted(points, 0x1000);
	ibudget_points_interrupted(points, 0x1000);
	visit(points, 0x1000, true);
	KUNIT_EXPECT_NULL(test, points->reached);
	/* This handler comes after the instruction has run. */
	ibudget_points_interrupted(points, 0x1001);
	visit(points, 0x1000, true);
	KUNIT_EXPECT_NOT_NULL(test, points->reached);
}

static void return_to_where_the_thread_was_held_is_no_arrival(struct kunit *test)
{
	struct ibudget_points *points = create(test, &(struct ibudget_point){ 0x1000, 1 }, 1);
	int round;

	/* It is held there first by chance, and then because the point is reached. */
	ibudget_points_stand(points, 0x1000);
	visit(points, 0x1000, false);
	for (round = 0; round < 2; round++) {
		ibudget_points_interrupted(points, 0x1000);
		visit(points, 0x3000, false);
		visit(points, 0x1000, true);
		KUNIT_ASSERT_NULL(test, points->reached);
		visit(points, 0x1000, true);
		KUNIT_ASSERT_NOT_NULL(test, points->reached);
		ibudget_points_reported(points);
	}
}

static void every_point_of_a_full_list_is_found(struct kunit *test)
{
	struct ibudget_point *list =
		kunit_kcalloc(test, IBUDGET_MAX_POINTS, sizeof(*list), GFP_KERNEL);
	struct ibudget_points *points;
	u64 i;

	KUNIT_ASSERT_NOT_NULL(test, list);
	/* Shuffled, and too far apart for a comparison by subtraction. */
	for (i = 0; i < IBUDGET_MAX_POINTS; i++)
		list[i] = (struct ibudget_point){ (i * 389 % IBUDGET_MAX_POINTS) << 31, 1 };
	points = create(test, list, IBUDGET_MAX_POINTS);
	for (i = 0; i < IBUDGET_MAX_POINTS; i++) {
		KUNIT_ASSERT_FALSE(test, visit(points, list[i].pc + 1, true));
		KUNIT_ASSERT_TRUE(test, visit(points, list[i].pc, true));
		KUNIT_ASSERT_NOT_NULL(test, points->reached);
		KUNIT_ASSERT_EQ(test, points->reached->index, i);
	}
}

static void bad_points_are_refused(struct kunit *test)
{
	const struct ibudget_point bad[] = { { 0x3000, 0 }, { TASK_SIZE_MAX, 1 }, { 0x1000, 2 } };
	int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		struct ibudget_point list[] = { { 0x1000, 1 }, { 0x2000, 1 }, bad[i] };

		KUNIT_EXPECT_EQ(test, PTR_ERR(ibudget_points_create(list, 3)), -EINVAL);
	}
}

static struct kunit_case points_cases[] = {
	KUNIT_CASE(point_is_reached_at_its_last_hit),
	KUNIT_CASE(second_look_is_no_arrival),
	KUNIT_CASE(arrival_cut_short_by_a_handler_is_taken_back),
	KUNIT_CASE(return_to_where_the_thread_was_held_is_no_arrival),
	KUNIT_CASE(every_point_of_a_full_list_is_found),
	KUNIT_CASE(bad_points_are_refused),
	{},
};

static struct kunit_suite points_suite = { .name = "ibudget_points", .test_cases = points_cases };
kunit_test_suite(points_suite);
