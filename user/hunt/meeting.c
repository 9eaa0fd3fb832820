// SPDX-License-Identifier: GPL-2.0
#include "hunt/meeting.h"
#include "race/identity.h"

/* Processes may have one piece of memory at different addresses. */
static void identify(const struct thread *const threads[2], struct footprint footprints[2])
{
	struct layout layout __cleanup(layout_free) = { 0 };

	for (size_t i = 0; i < 2; i++) {
		layout_read(&layout, threads[i]->leader, threads[i]->event.tid);
		for (struct swath *swath = footprints[i].swaths;
		     swath < footprints[i].swaths + MAX_SWATHS; swath++) {
			swath->address = layout_identity(&layout, swath->address);
			swath->size = layout.process == threads[i]->leader ? swath->size : 0;
		}
	}
}

bool collision_find(struct collision *collision, const struct thread *const threads[2],
		    const struct footprint footprints[2])
{
	struct footprint seen[2] = { footprints[0], footprints[1] };

	if (threads[0]->leader != threads[1]->leader)
		identify(threads, seen);
	for (size_t i = 0; i < MAX_SWATHS; i++) {
		for (size_t j = 0; j < MAX_SWATHS; j++) {
			const struct swath *a = &seen[0].swaths[i], *b = &seen[1].swaths[j];
			uint64_t first = MAX(a->address, b->address);

			if (!swaths_overlap(a, b) || !(a->writes || b->writes))
				continue;
			*collision = (struct collision){
				{ footprints[0].swaths[i], footprints[1].swaths[j] },
				{ footprints[0].swaths[i].address + (first - a->address),
				  footprints[1].swaths[j].address + (first - b->address) },
			};
			return true;
		}
	}
	return false;
}
