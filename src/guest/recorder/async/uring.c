#include "guest/recorder/async/uring.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

struct uring *urings;

/* The kernel lets nobody choose the address, so these lie among the program's mappings. */
static struct area map_kernel_area(int descriptor, uint64_t offset, uint64_t size) {
    long start = sys(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
    return sys_failed(start) ? (struct area){0} : (struct area){(uint64_t)start, page_up(size)};
}

static void free_ring(struct uring *ring) {
    sys(SYS_munmap, ring->queues.start, ring->queues.size);
    sys(SYS_munmap, ring->sqes.start, ring->sqes.size);
    while (ring->groups != NULL) {
        provided_remove(&ring->groups, ring->groups, uring_uses_group(ring, ring->groups->id));
    }
    requests_abandon(&ring->requests);
    heap_give(ring->files, ring->file_count * sizeof *ring->files);
    heap_give(ring->buffers, ring->buffer_count * sizeof *ring->buffers);
    heap_give(ring, sizeof *ring);
}

bool uring_add(int descriptor, const struct uring_params *layout) {
    struct stat status;
    struct uring *ring = sys(SYS_fstat, descriptor, &status) == 0 ? heap_take(sizeof *ring) : NULL;
    if (ring == NULL) {
        return false;
    }
    *ring = (struct uring){urings, inode_key_of(&status), descriptor, .layout = *layout};
    uint64_t size = max_u64(layout->cq_off.cqes + layout->cq_entries * uring_cqe_bytes(ring),
                            layout->sq_off.array + layout->sq_entries * sizeof(uint32_t));
    ring->queues = map_kernel_area(descriptor, OFF_SQ_RING, size);
    ring->sqes = map_kernel_area(descriptor, OFF_SQES, layout->sq_entries * uring_sqe_bytes(ring));
    if (ring->queues.size == 0 || ring->sqes.size == 0) {
        free_ring(ring);
        return false;
    }
    urings = ring;
    return true;
}

struct uring *uring_of_inode(uint64_t inode) {
    FOR_EACH_URING(ring) {
        if (ring->key.inode == inode) {
            return ring;
        }
    }
    return NULL;
}

struct uring *uring_of_descriptor(uint64_t descriptor) {
    FOR_EACH_URING(ring) {
        if (ring->descriptor == (int32_t)descriptor && ring->descriptor >= 0) {
            return ring;
        }
    }
    /* Unlike fstat, this does not wait for a file server. */
    struct statx found;
    if (urings == NULL ||
        sys(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &found) != 0) {
        return NULL;
    }
    FOR_EACH_URING(ring) {
        struct stat status;
        if (ring->key.inode == found.stx_ino && sys(SYS_fstat, descriptor, &status) == 0 &&
            inode_keys_equal(ring->key, inode_key_of(&status))) {
            ring->descriptor = ring->descriptor < 0 ? (int32_t)descriptor : ring->descriptor;
            return ring;
        }
    }
    return NULL;
}

void uring_collect(void) {
    for (struct uring **link = &urings; *link != NULL;) {
        struct uring *ring = *link;
        if (ring->descriptor < 0 && ring->callers == 0 && bytes_are_zero(ring->views, sizeof ring->views)) {
            *link = ring->next;
            free_ring(ring);
        } else {
            link = &ring->next;
        }
    }
}

bool uring_is_active(struct uring *ring) {
    ring->is_lost = ring->is_lost || *uring_kernel_word(ring, ring->layout.sq_off.tail) != ring->submitted;
    return !ring->is_lost && !ring->is_inherited;
}

/* Buffers that were provided before a fork are in the parent's memory, and so is a polling thread. */
bool uring_claim(struct uring *ring) {
    if (ring->is_inherited && ring->groups == NULL && !(ring->layout.flags & SETUP_SQPOLL)) {
        ring->is_inherited = false;
        for (struct request *request = ring->requests.first; request != NULL; request = request->next) {
            requests_drop_pieces(request);
        }
    }
    return uring_is_active(ring);
}

/* Both queues are in either of their views, and most programs map only one. Returns 0 if it is not there. */
static uint64_t view_address(const struct uring *ring, enum uring_view view, uint64_t offset, size_t size) {
    const struct area *area = &ring->views[view];
    if (area->size == 0 && view != VIEW_SQES) {
        area = &ring->views[view == VIEW_SQ ? VIEW_CQ : VIEW_SQ];
    }
    return offset + size <= area->size ? area->start + offset : 0;
}

bool uring_read_view(const struct uring *ring, enum uring_view view, uint64_t offset, void *bytes,
                     size_t size) {
    uint64_t address = view_address(ring, view, offset, size);
    bool is_read = address != 0 && user_read(bytes, address, size);
    if (!is_read) {
        memset(bytes, 0, size);
    }
    return is_read;
}

void uring_write_view(const struct uring *ring, enum uring_view view, uint64_t offset, const void *bytes,
                      size_t size) {
    uint64_t address = view_address(ring, view, offset, size);
    if (address != 0) {
        event_store(address, bytes, size);
    }
}

/* A polling thread cannot see the program's submissions, so it always seems to need waking. */
struct uring_status uring_kernel_status(const struct uring *ring) {
    const struct uring_params *layout = &ring->layout;
    return (struct uring_status){
        *uring_kernel_word(ring, layout->sq_off.head),
        *uring_kernel_word(ring, layout->sq_off.flags) | (layout->flags & SETUP_SQPOLL ? SQ_NEED_WAKEUP : 0),
        *uring_kernel_word(ring, layout->sq_off.dropped), *uring_kernel_word(ring, layout->cq_off.overflow)};
}

static void copy_view(uint64_t to, uint64_t from, uint64_t size) {
    event_store(to, as_pointer(from), user_readable(from, size));
}

void uring_add_view(struct uring *ring, enum uring_view view, struct area area) {
    const struct uring_params *layout = &ring->layout;
    const struct area old =
        ring->views[ring->views[view].size != 0 || view == VIEW_SQES ? view : VIEW_SQ + VIEW_CQ - view];
    ring->views[view] = area;
    if (old.size != 0) {
        copy_view(area.start, old.start, min_u64(min_u64(area.size, old.size), PAGE_BYTES));
    } else if (view != VIEW_SQES && ring->queues.size != 0) {
        ring->shown = uring_kernel_status(ring);
        ring->published = *uring_kernel_word(ring, layout->cq_off.head);
        copy_view(area.start, ring->queues.start, layout->cq_off.cqes);
        uring_write_view(ring, view, layout->sq_off.flags, &ring->shown.flags, sizeof ring->shown.flags);
        uring_write_view(ring, view, layout->cq_off.tail, &ring->published, sizeof ring->published);
    }
}

/* What is left of an area is the part before the range. */
static bool cut(struct area *area, uint64_t start, uint64_t end) {
    bool overlaps = start < area->start + area->size && end > area->start;
    if (overlaps) {
        *area = start > area->start ? (struct area){area->start, start - area->start} : (struct area){0};
    }
    return overlaps;
}

void uring_forget_range(struct uring *ring, uint64_t start, uint64_t end) {
    for (size_t index = 0; index < VIEW_COUNT; index++) {
        cut(&ring->views[index], start, end);
    }
    for (struct buffer_group *group = ring->groups; group != NULL; group = group->next) {
        group->view = group->view >= start && group->view < end ? 0 : group->view;
    }
    ring->is_lost |= cut(&ring->queues, start, end);
    ring->is_lost |= cut(&ring->sqes, start, end);
}

void uring_forward(struct uring *ring) {
    uint32_t head;
    if (uring_read_view(ring, VIEW_CQ, ring->layout.cq_off.head, &head, sizeof head)) {
        atomic_store_explicit(uring_kernel_word(ring, ring->layout.cq_off.head),
                              ring->reaped - (ring->published - head), memory_order_release);
    }
    uint32_t flags;
    if (uring_read_view(ring, VIEW_CQ, ring->layout.cq_off.flags, &flags, sizeof flags)) {
        atomic_store_explicit(uring_kernel_word(ring, ring->layout.cq_off.flags), flags,
                              memory_order_relaxed);
    }
    for (struct buffer_group *group = ring->groups; group != NULL; group = group->next) {
        provided_forward(group);
    }
}

void uring_set_file(struct uring *ring, uint32_t slot, const struct written_file *file) {
    bool matters =
        (file->key.inode != 0 || file->output_stream != 0 || file->is_device) && slot < MAX_REGISTERED_FILES;
    if (slot < ring->file_count ||
        (matters && heap_extend((void **)&ring->files, &ring->file_count, slot, sizeof *file))) {
        ring->files[slot] = *file;
    }
}

void uring_note_opening(struct uring *ring, uint32_t slot, const struct opening *opening) {
    struct stat status = {0};
    sys(SYS_newfstatat, opening->directory, opening->path, &status, AT_STATX_DONT_SYNC);
    const struct written_file file = {S_ISREG(status.st_mode) ? inode_key_of(&status) : (struct inode_key){0},
                                      .appends = opening->appends,
                                      .is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)};
    uring_set_file(ring, slot, &file);
}

bool uring_uses_group(const struct uring *ring, uint16_t id) {
    const struct request *request = ring->requests.first;
    while (request != NULL && !(request->selects_buffer && request->group == id)) {
        request = request->next;
    }
    return request != NULL;
}
