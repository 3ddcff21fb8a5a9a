import Testing

@testable import DocBase
@testable import DocCore

struct ControlGroupsTests {
    @Test func theLeastLimitOnTheWayToTheGroupCounts() throws {
        let scratch = try Scratch([
            "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "1000\n",
            "sys/fs/cgroup/a/b/memory.max": "max\n",
            "sys/fs/cgroup/other/memory.max": "5\n",
        ])
        #expect(ControlGroups.memoryLimit(root: scratch.folder.path) == 1000)
    }

    @Test func version1HasAFolderForMemory() throws {
        let scratch = try Scratch([
            "proc/self/cgroup": "5:cpu:/c\n4:hugetlb,memory:/a\n",
            "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "2000\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
        ])
        #expect(ControlGroups.memoryLimit(root: scratch.folder.path) == 2000)
    }
}
