import DocFiles

/// Replies to `GET`, which are sent again for as long as the files that they were made from stay as they are.
struct ResponseCache {
    private static let replyLimit: Int = 2 << 20
    private static let byteLimit: Int = 16 << 20
    /// What an entry takes besides its body and its key.
    private static let overhead: Int = 2048

    private var replies: [String: Reply] = [:]
    private var byteCount: Int = 0

    func reply(for key: String) -> Reply? {
        guard var reply = replies[key], reply.readSet.take()?.isUnchanged == true else { return nil }
        return reply
    }

    mutating func keep(_ reply: Reply, for key: String) {
        guard let readSet = reply.readSet, readSet.isSettled, readSet.isComplete, readSet.patterns.isEmpty,
            reply.body.count <= Self.replyLimit
        else { return }
        if byteCount > Self.byteLimit { (replies, byteCount) = ([:], 0) }
        replies[key] = reply
        byteCount += reply.body.count + key.utf8.count + Self.overhead
    }
}
