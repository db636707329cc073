# Builds litefury.bit in the folder that `python -m lutlock_fpga.litefury` writes:
#
#   vivado -mode batch -source build.tcl [-tclargs PART]
#
# Vivado has never run this script. PART is xc7a100tfgg484-2 for a LiteFury or an Acorn CLE-101,
# xc7a200tfbg484-2 for a NiteFury or CLE-215, and xc7a200tfbg484-3 for a CLE-215+.

cd [file dirname [file normalize [info script]]]
source settings.tcl
set part [expr {$argc ? [lindex $argv 0] : "xc7a100tfgg484-2"}]
file delete litefury.bit
file delete -force ip
file mkdir ip

create_project -in_memory -part $part

# With its AXI4-Lite master on, the bridge gives that master BAR 0. Xilinx's driver knows the id 7021.
create_ip -vendor xilinx.com -library ip -name xdma -module_name xdma_bridge -dir ip
set_property -dict [list \
  CONFIG.pl_link_cap_max_link_width X1 \
  CONFIG.pl_link_cap_max_link_speed 5.0_GT/s \
  CONFIG.axi_data_width 64_bit \
  CONFIG.axisten_freq 125 \
  CONFIG.xdma_axi_intf_mm AXI_Stream \
  CONFIG.axilite_master_en true \
  CONFIG.axilite_master_scale Kilobytes \
  CONFIG.axilite_master_size 128 \
  CONFIG.cfg_mgmt_if false \
  CONFIG.pf0_device_id 7021 \
  CONFIG.pf0_subsystem_id $subsystem_id \
  CONFIG.pf0_class_code_base 12 \
  CONFIG.pf0_class_code_sub 00 \
  CONFIG.pf0_class_code_interface 00 \
] [get_ips xdma_bridge]

create_ip -vendor xilinx.com -library ip -name axi_clock_converter -module_name crossing -dir ip
set_property -dict {
  CONFIG.PROTOCOL AXI4LITE CONFIG.ADDR_WIDTH 32 CONFIG.DATA_WIDTH 32 CONFIG.ACLK_ASYNC 1
} [get_ips crossing]

generate_target all [get_ips]
synth_ip [get_ips]

read_verilog -sv $sources
read_xdc litefury.xdc
synth_design -top litefury -part $part -generic ClockMhz=$clock_mhz

# The card wires lane 0 (B10 and A10 in, B6 and A6 out) to another transceiver than the bridge's own.
set transceiver [get_cells -hierarchical -filter {REF_NAME == GTPE2_CHANNEL}]
reset_property LOC $transceiver
set_property LOC GTPE2_CHANNEL_X0Y6 $transceiver

# The oscillators are loops on purpose, and are sampled without regard to timing.
set ring_outputs [get_pins -hierarchical -filter {NAME =~ u_noise/*u_lut/O}]
set_property ALLOW_COMBINATORIAL_LOOPS true [get_nets -of_objects $ring_outputs]
set_false_path -through $ring_outputs

# The bus's reset is brought into our clock's domain by this register.
set_false_path -to [get_pins {bus_up_q_reg[0]/D}]

opt_design
place_design
phys_opt_design
route_design
report_utilization -file utilization.txt
report_timing_summary -file timing.txt

foreach check {-setup -hold} {
  if {[get_property SLACK [get_timing_paths $check]] < 0} {
    error "The design misses $clock_mhz MHz: see timing.txt"
  }
}
write_bitstream litefury.bit
