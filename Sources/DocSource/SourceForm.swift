/// How a statement wants a source to be read.
package struct SourceForm: Sendable {
    package var path: [String] = []
    package var reading: Reading = Reading()
    package var isPaged: Bool = false
    package var cursor: PageCursor?
    package var isREST: Bool = false

    package init() {}
}

/// `paged by PATH as PARAMETER`: where a page has its cursor, and how that is sent back.
package struct PageCursor: Hashable, Sendable {
    package let path: [String]
    package let parameter: String

    package init(path: [String], parameter: String) {
        (self.path, self.parameter) = (path, parameter)
    }
}
