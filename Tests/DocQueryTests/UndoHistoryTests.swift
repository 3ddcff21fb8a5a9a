import Testing

@testable import DocBase
@testable import DocCore
@testable import DocEngine
@testable import DocPlan
@testable import DocSource

struct UndoHistoryTests {
    @Test func makingRoomWarns() throws {
        let scratch = try Scratch(["a.json": "[1]", "b.json": "[\"\(String(repeating: "x", count: 5000))\"]"])
        var options = SessionOptions()
        (options.stateFolder, options.undoByteLimit) = (scratch.root.path, 4000)
        let host = RecordingHost()
        let session = try Session(folder: scratch.folder.path, options: options, monitor: Monitor(), host: host)
        try session.parseWhole([Script(name: "t", text: "a insert 2; a insert 3; b delete all")]).forEach(session.run)
        #expect(host.warnings.count == 1 && host.warnings[0].includes("2 earlier changes can no longer be undone"))
    }
}
