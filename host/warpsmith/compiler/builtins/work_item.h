// Work-item functions. Ids and sizes fit in 32 bits, and saying so keeps index arithmetic narrow.

// The start of the hidden kernel arguments, in code object version 5.
typedef struct {
    uint full_groups[3];
    ushort group_size[3];
    ushort remainder[3];  // The size of the last group if it is partial, else 0
    uint reserved[4];
    ulong global_offset[3];
    ushort dimensions;
} Launch;

HELPER __constant Launch *launch(void) { return (__constant Launch *)__builtin_amdgcn_implicitarg_ptr(); }

HELPER uint group_id(uint axis) {
    return axis == 0   ? __builtin_amdgcn_workgroup_id_x()
           : axis == 1 ? __builtin_amdgcn_workgroup_id_y()
                       : __builtin_amdgcn_workgroup_id_z();
}

HELPER uint local_id(uint axis) {
    return axis == 0   ? __builtin_amdgcn_workitem_id_x()
           : axis == 1 ? __builtin_amdgcn_workitem_id_y()
                       : __builtin_amdgcn_workitem_id_z();
}

BUILTIN uint get_work_dim(void) { return launch()->dimensions; }
BUILTIN size_t get_global_offset(uint axis) { return 0; }
BUILTIN size_t get_group_id(uint axis) { return axis < 3 ? group_id(axis) : 0; }
BUILTIN size_t get_local_id(uint axis) { return axis < 3 ? local_id(axis) : 0; }
BUILTIN size_t get_enqueued_local_size(uint axis) { return axis < 3 ? launch()->group_size[axis] : 1; }

BUILTIN size_t get_global_id(uint axis) {
    return axis < 3 ? group_id(axis) * launch()->group_size[axis] + local_id(axis) : 0;
}

BUILTIN size_t get_local_size(uint axis) {
    if (axis >= 3) return 1;
    uint full = launch()->group_size[axis], partial = launch()->remainder[axis];
    return group_id(axis) < launch()->full_groups[axis] ? full : partial;
}

BUILTIN size_t get_num_groups(uint axis) {
    return axis < 3 ? launch()->full_groups[axis] + (launch()->remainder[axis] != 0) : 1;
}

BUILTIN size_t get_global_size(uint axis) {
    if (axis >= 3) return 1;
    return launch()->full_groups[axis] * launch()->group_size[axis] + launch()->remainder[axis];
}
