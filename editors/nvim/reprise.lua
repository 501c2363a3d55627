-- Settings for nvim-dap. Copy this to lua/reprise.lua in your configuration, and require("reprise").
local dap = require("dap")

dap.adapters.reprise = {
  type = "executable",
  command = "reprise",
  args = { "replay", "--dap" },
}

for _, language in ipairs({ "c", "cpp", "rust", "python" }) do
  dap.configurations[language] = vim.list_extend(dap.configurations[language] or {}, {
    { type = "reprise", request = "launch", name = "Reprise: debug the latest recording" },
    {
      type = "reprise",
      request = "launch",
      name = "Reprise: record and debug",
      program = function()
        return vim.fn.input("Program: ", vim.fn.getcwd() .. "/", "file")
      end,
      cwd = "${workspaceFolder}",
    },
  })
end
